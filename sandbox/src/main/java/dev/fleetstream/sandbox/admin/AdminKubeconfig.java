package dev.fleetstream.sandbox.admin;

import dev.fleetstream.sandbox.host.PrivateFiles;
import java.net.URI;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;

/** Writes self-contained admin kubeconfigs. */
public final class AdminKubeconfig {
  private AdminKubeconfig() {}

  /** One context for each server, of which the first is current. */
  public static Path write(Path file, Map<String, URI> servers, AdminCredentials credentials) {
    String authority = Base64.getEncoder().encodeToString(credentials.certificatePem());
    StringBuilder clusters = new StringBuilder();
    StringBuilder contexts = new StringBuilder();
    servers.forEach(
        (name, server) -> {
          clusters.append(
              """
              - name: "%s"
                cluster:
                  server: %s
                  certificate-authority-data: %s
              """
                  .formatted(name, server, authority));
          contexts.append(
              """
              - name: "%s"
                context:
                  cluster: "%s"
                  user: admin
              """
                  .formatted(name, name));
        });
    return PrivateFiles.write(
        file,
        """
        apiVersion: v1
        kind: Config
        current-context: "%s"
        clusters:
        %scontexts:
        %susers:
        - name: admin
          user:
            token: "%s"
        """
            .formatted(
                servers.keySet().iterator().next(), clusters, contexts, credentials.token()));
  }
}
