package dev.fleetstream.access.kubeconfig;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.access.proxy.ProxyVariables;
import dev.fleetstream.schemas.FleetstreamException;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.ExecEnvVar;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Reads a kubeconfig whose author must gain nothing on this machine by writing it. It may name a
 * proxy and impersonate: the author chooses the server anyway, and that decides who may act as
 * whom.
 */
final class UntrustedKubeconfig {
  /** Others, such as PATH or LD_PRELOAD, would turn an allowed plugin into any program. */
  private static final Set<String> PLUGIN_VARIABLES =
      Set.of(
          "AAD_SERVICE_PRINCIPAL_CLIENT_ID",
          "AAD_SERVICE_PRINCIPAL_CLIENT_SECRET",
          "AWS_ACCESS_KEY_ID",
          "AWS_DEFAULT_REGION",
          "AWS_PROFILE",
          "AWS_REGION",
          "AWS_SECRET_ACCESS_KEY",
          "AWS_STS_REGIONAL_ENDPOINTS",
          "AZURE_CLIENT_ID",
          "AZURE_CLIENT_SECRET",
          "AZURE_TENANT_ID");

  private final String origin;
  private final Set<String> allowedExec;
  private final ProxyVariables proxies;

  UntrustedKubeconfig(String origin, Set<String> allowedExec, ProxyVariables proxies) {
    this.proxies = proxies;
    this.origin = origin;
    this.allowedExec = allowedExec;
  }

  Kubeconfig read(String text) {
    KubeconfigDocuments documents = KubeconfigDocuments.ofText(origin, text);
    List<String> contexts = documents.contextNames();
    String context =
        documents
            .currentContext()
            .or(() -> contexts.size() == 1 ? Optional.of(contexts.get(0)) : Optional.empty())
            .orElseThrow(
                () -> new FleetstreamException(origin + " has no current-context; set one"));
    KubeconfigDocuments.Selection selection = documents.select(context);
    check(selection.cluster(), selection.user());
    ExecConfig exec = selection.user().getExec();
    return new Kubeconfig(
        origin,
        selection.cluster().getServer(),
        () -> {
          Login login = documents.login(selection, proxies);
          return exec == null
              ? login
              : CredentialPlugin.untrusted(origin, exec).login(login, selection.cluster());
        });
  }

  private void check(Cluster cluster, AuthInfo user) {
    String inline =
        "it may not refer to files; \"kubectl config view --minify --flatten\" puts them inline";
    refuse(cluster.getCertificateAuthority(), "certificate-authority", inline);
    refuse(user.getClientCertificate(), "client-certificate", inline);
    refuse(user.getClientKey(), "client-key", inline);
    refuse(user.getTokenFile(), "tokenFile", "it may not refer to files; use token");
    String supported = "use a token or a client certificate";
    refuse(user.getAuthProvider(), "auth-provider", supported);
    refuse(user.getUsername(), "username", supported);
    refuse(user.getPassword(), "password", supported);
    if (user.getExec() != null) {
      check(user.getExec());
    }
  }

  private void check(ExecConfig exec) {
    String command = requireNonNullElse(exec.getCommand(), "");
    if (!allowedExec.contains(command)) {
      throw new FleetstreamException(
          "%s runs a credential plugin (exec) that is not allowed; store a token instead, or start Fleetstream with --allow-exec %s"
              .formatted(origin, command.matches("[\\w./-]{1,64}") ? command : "COMMAND"));
    }
    for (ExecEnvVar variable : requireNonNullElse(exec.getEnv(), List.<ExecEnvVar>of())) {
      if (variable == null
          || !PLUGIN_VARIABLES.contains(requireNonNullElse(variable.getName(), ""))) {
        throw new FleetstreamException(
            "%s sets a variable for its credential plugin that is not allowed; it may set only %s"
                .formatted(origin, String.join(", ", new TreeSet<>(PLUGIN_VARIABLES))));
      }
    }
  }

  private void refuse(@Nullable Object value, String field, String advice) {
    if (value != null && !value.equals("")) {
      throw new FleetstreamException("%s sets %s: %s".formatted(origin, field, advice));
    }
  }
}
