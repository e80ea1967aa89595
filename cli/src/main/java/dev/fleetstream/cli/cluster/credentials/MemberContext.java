package dev.fleetstream.cli.cluster.credentials;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.schemas.json.Json;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** What can be stored of a context of the user's own kubeconfig, and for how long it would work. */
public record MemberContext(PortableKubeconfig portable, Expiry expiry) {
  public static MemberContext read(String name, Kubeconfig context) {
    Config settings = context.login().config();
    ObjectNode cluster = Json.object().put("server", context.server().toString());
    inline(settings.getCaCertData(), settings.getCaCertFile())
        .ifPresent(data -> cluster.put("certificate-authority-data", data));
    if (isSet(settings.getTlsServerName())) {
      cluster.put("tls-server-name", settings.getTlsServerName());
    }
    if (settings.isTrustCerts()) {
      cluster.put("insecure-skip-tls-verify", true);
    }
    NamedContext entry = requireNonNull(settings.getCurrentContext());
    proxyOf(entry).ifPresent(url -> cluster.put("proxy-url", url));
    ObjectNode user = (ObjectNode) Json.tree(userOf(entry));
    inline(settings.getClientCertData(), settings.getClientCertFile())
        .ifPresent(data -> user.put("client-certificate-data", data));
    inline(settings.getClientKeyData(), settings.getClientKeyFile())
        .ifPresent(data -> user.put("client-key-data", data));
    if (isSet(settings.getAutoOAuthToken())) {
      user.put("token", settings.getAutoOAuthToken());
    }
    Expiry expiry = Expiry.of(user, Instant.now());
    user.retain(
        "client-certificate-data",
        "client-key-data",
        "token",
        "as",
        "as-uid",
        "as-groups",
        "as-user-extra");
    return new MemberContext(new PortableKubeconfig(name, cluster, user), expiry);
  }

  /**
   * The context's proxy-url. HTTPS_PROXY is ignored, as the services have their own environment.
   */
  private static Optional<String> proxyOf(NamedContext context) {
    return Optional.ofNullable(KubeConfigUtils.getFileWithNamedCluster(context)).stream()
        .flatMap(found -> KubeConfigUtils.parseConfig(found).getClusters().stream())
        .filter(entry -> context.getContext().getCluster().equals(entry.getName()))
        .findFirst()
        .map(entry -> entry.getCluster().getProxyUrl())
        .filter(MemberContext::isSet);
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
      return Optional.ofNullable(data).filter(MemberContext::isSet);
    }
    try {
      return Optional.of(Base64.getEncoder().encodeToString(Files.readAllBytes(Path.of(file))));
    } catch (IOException e) {
      throw FileErrors.cannot("read " + file, e);
    }
  }

  private static boolean isSet(@Nullable String text) {
    return text != null && !text.isEmpty();
  }
}
