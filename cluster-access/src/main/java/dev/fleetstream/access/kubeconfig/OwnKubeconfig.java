package dev.fleetstream.access.kubeconfig;

import dev.fleetstream.access.proxy.ProxyVariables;
import dev.fleetstream.schemas.FleetstreamException;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds and reads the kubeconfig of whoever runs this process. */
final class OwnKubeconfig {
  private static final Path SERVICE_ACCOUNT =
      Path.of("/var/run/secrets/kubernetes.io/serviceaccount");

  /** The kubelet replaces a projected token well before it expires. */
  private static final Duration TOKEN_FILE_AGE = Duration.ofMinutes(1);

  private final Map<String, String> environment;

  OwnKubeconfig(Map<String, String> environment) {
    this.environment = environment;
  }

  Kubeconfig find(@Nullable Path file, @Nullable String context) {
    List<Path> candidates = file != null ? List.of(file) : defaultFiles();
    List<Path> files =
        candidates.stream().filter(OwnKubeconfig::hasContent).map(Path::toAbsolutePath).toList();
    if (!files.isEmpty()) {
      return fromFiles(files, context);
    }
    if (file == null && context == null && !variable("KUBERNETES_SERVICE_HOST").isEmpty()) {
      return inCluster();
    }
    throw new FleetstreamException(
        "there is no kubeconfig at "
            + join(candidates)
            + "; name one with --kubeconfig or KUBECONFIG");
  }

  List<Kubeconfig> all(@Nullable Path file) {
    List<Path> files =
        (file != null ? List.of(file) : defaultFiles())
            .stream().filter(OwnKubeconfig::hasContent).map(Path::toAbsolutePath).toList();
    List<Kubeconfig> all = new ArrayList<>();
    for (String context :
        files.isEmpty()
            ? List.<String>of()
            : KubeconfigDocuments.ofFiles("the kubeconfig " + join(files), files).contextNames()) {
      try {
        all.add(fromFiles(files, context));
      } catch (FleetstreamException unusable) {
        // Kubeconfigs collect contexts whose clusters are long gone.
      }
    }
    return all;
  }

  private List<Path> defaultFiles() {
    String listed = variable("KUBECONFIG");
    if (listed.isEmpty()) {
      return List.of(
          Path.of(
              environment.getOrDefault("HOME", System.getProperty("user.home")),
              ".kube",
              "config"));
    }
    return Arrays.stream(listed.split(File.pathSeparator))
        .filter(name -> !name.isEmpty())
        .map(Path::of)
        .toList();
  }

  private Kubeconfig fromFiles(List<Path> files, @Nullable String wanted) {
    String origin = "the kubeconfig " + join(files);
    KubeconfigDocuments documents = KubeconfigDocuments.ofFiles(origin, files);
    List<String> known = documents.contextNames();
    String choices =
        known.isEmpty()
            ? "it has no contexts"
            : "pass --context with one of: " + String.join(", ", known);
    String context =
        Optional.ofNullable(wanted)
            .or(documents::currentContext)
            .orElseThrow(
                () -> new FleetstreamException(origin + " has no current context; " + choices));
    if (!known.contains(context)) {
      throw new FleetstreamException(
          "%s has no context \"%s\"; %s".formatted(origin, context, choices));
    }
    String server = documents.select(context).cluster().getServer();
    return new Kubeconfig(
        "context " + context + " of " + origin,
        server,
        () -> login(origin, files, context, server));
  }

  private Login login(String origin, List<Path> files, String context, String server) {
    KubeconfigDocuments documents = KubeconfigDocuments.ofFiles(origin, files);
    KubeconfigDocuments.Selection selection = documents.select(context);
    if (!server.equals(selection.cluster().getServer())) {
      throw new FleetstreamException(
          "context %s of %s now names another server; start again to use it"
              .formatted(context, origin));
    }
    Login login = documents.login(selection, new ProxyVariables(environment));
    AuthInfo user = selection.user();
    File userFile = KubeConfigUtils.getFileWithNamedAuthInfo(login.config().getCurrentContext());
    Path base = userFile == null ? files.get(0) : userFile.toPath();
    if (user.getExec() != null) {
      return CredentialPlugin.own(origin, user.getExec(), base).login(login, selection.cluster());
    }
    if (user.getAuthProvider() != null) {
      return login.until(Instant.now().plus(TOKEN_FILE_AGE));
    }
    return user.getTokenFile() == null
        ? login
        : withTokenFile(login, base.resolveSibling(user.getTokenFile()));
  }

  private Kubeconfig inCluster() {
    String host = variable("KUBERNETES_SERVICE_HOST");
    String server =
        "https://%s:%s"
            .formatted(
                host.contains(":") ? "[" + host + "]" : host,
                environment.getOrDefault("KUBERNETES_SERVICE_PORT", "443"));
    return new Kubeconfig(
        "the Pod's service account",
        server,
        () -> {
          Config config = Config.empty();
          config.setMasterUrl(server);
          config.setCaCertFile(SERVICE_ACCOUNT.resolve("ca.crt").toString());
          // The cluster that it runs in is never behind the proxy that leads out of it.
          return withTokenFile(
              new Login(config, null, Map.of(), Instant.MAX), SERVICE_ACCOUNT.resolve("token"));
        });
  }

  private static Login withTokenFile(Login login, Path file) {
    try {
      login.config().setAutoOAuthToken(Files.readString(file).strip());
    } catch (IOException e) {
      throw new FleetstreamException("cannot read the token file " + file, e);
    }
    return login.until(Instant.now().plus(TOKEN_FILE_AGE));
  }

  private String variable(String name) {
    return environment.getOrDefault(name, "");
  }

  private static boolean hasContent(Path file) {
    return Files.isRegularFile(file) && file.toFile().length() > 0;
  }

  private static String join(List<Path> files) {
    return files.stream().map(Path::toString).collect(Collectors.joining(", "));
  }
}
