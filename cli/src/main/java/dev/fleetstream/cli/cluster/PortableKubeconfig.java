package dev.fleetstream.cli.cluster;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.shell.FileFaults;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.manifest.ManifestWriter;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Reduces one context to a kubeconfig that refers to no file and no program. */
final class PortableKubeconfig {
  private final String name;
  private final Kubeconfig context;
  private final Config settings;
  private final AuthInfo user;

  PortableKubeconfig(String name, Kubeconfig context) {
    this.name = name;
    this.context = context;
    this.settings = context.login().config();
    this.user = userOf(requireNonNull(settings.getCurrentContext()));
  }

  /** Whether the context's credentials come from a program on this machine, and soon expire. */
  boolean needsCredentialPlugin() {
    return user.getExec() != null || user.getAuthProvider() != null;
  }

  String withOwnCredentials() {
    // Leaving out the impersonation would store an identity with more rights than the context has.
    if (isSet(user.getAs()) || isSet(user.getUsername())) {
      throw new FleetstreamException(
          "%s impersonates or has a password, which Fleetstream cannot store. Use a context with a token or a client certificate."
              .formatted(context.origin()));
    }
    ObjectNode credentials = Json.object();
    inline(settings.getClientCertData(), settings.getClientCertFile())
        .ifPresent(data -> credentials.put("client-certificate-data", data));
    inline(settings.getClientKeyData(), settings.getClientKeyFile())
        .ifPresent(data -> credentials.put("client-key-data", data));
    if (isSet(settings.getAutoOAuthToken())) {
      credentials.put("token", settings.getAutoOAuthToken());
    }
    return text(credentials);
  }

  String withToken(String token) {
    return text(Json.object().put("token", token));
  }

  private String text(ObjectNode credentials) {
    ObjectNode cluster = Json.object().put("server", context.server().toString());
    inline(settings.getCaCertData(), settings.getCaCertFile())
        .ifPresent(data -> cluster.put("certificate-authority-data", data));
    if (isSet(settings.getTlsServerName())) {
      cluster.put("tls-server-name", settings.getTlsServerName());
    }
    if (settings.isTrustCerts()) {
      cluster.put("insecure-skip-tls-verify", true);
    }
    ObjectNode file =
        Json.object().put("apiVersion", "v1").put("kind", "Config").put("current-context", name);
    file.putArray("clusters").addObject().put("name", name).set("cluster", cluster);
    file.putArray("users").addObject().put("name", name).set("user", credentials);
    file.putArray("contexts")
        .addObject()
        .put("name", name)
        .set("context", Json.object().put("cluster", name).put("user", name));
    return ManifestWriter.write(file);
  }

  /** The client's settings no longer tell where their token came from. */
  private static AuthInfo userOf(NamedContext context) {
    File file = KubeConfigUtils.getFileWithNamedAuthInfo(context);
    return Optional.ofNullable(file).stream()
        .flatMap(found -> KubeConfigUtils.parseConfig(found).getUsers().stream())
        .filter(entry -> context.getContext().getUser().equals(entry.getName()))
        .findFirst()
        .map(NamedAuthInfo::getUser)
        .orElseGet(AuthInfo::new);
  }

  private static Optional<String> inline(@Nullable String data, @Nullable String file) {
    if (file == null || file.isEmpty() || isSet(data)) {
      return Optional.ofNullable(data).filter(PortableKubeconfig::isSet);
    }
    try {
      return Optional.of(Base64.getEncoder().encodeToString(Files.readAllBytes(Path.of(file))));
    } catch (IOException e) {
      throw FileFaults.cannot("read " + file, e);
    }
  }

  private static boolean isSet(@Nullable String text) {
    return text != null && !text.isEmpty();
  }
}
