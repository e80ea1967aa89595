package dev.fleetstream.sandbox.controlplane;

import dev.fleetstream.sandbox.admin.AdminCredentials;
import dev.fleetstream.sandbox.admin.AdminEndpoint;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.host.ChildProcess;
import dev.fleetstream.sandbox.host.Loopback;
import dev.fleetstream.sandbox.host.SandboxException;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The one store behind all API servers, each of which has its own key prefix. */
final class Etcd implements AutoCloseable {
  private final ChildProcess process;
  private final AdminEndpoint endpoint;

  private Etcd(ChildProcess process, AdminEndpoint endpoint) {
    this.process = process;
    this.endpoint = endpoint;
  }

  static Etcd launch(KubeBinaries binaries, Path dir, AdminCredentials credentials) {
    AdminEndpoint endpoint = AdminEndpoint.withCertificate(Loopback.freePort(), credentials);
    ProcessBuilder program =
        new ProcessBuilder(
            List.of(
                binaries.etcd().toString(),
                "--data-dir=" + dir.resolve("etcd"),
                "--unsafe-no-fsync",
                "--listen-client-urls=" + endpoint.uri(),
                "--advertise-client-urls=" + endpoint.uri(),
                // Whoever reaches etcd administers all its clusters.
                "--cert-file=" + credentials.certificate(),
                "--key-file=" + credentials.servingKey(),
                "--trusted-ca-file=" + credentials.certificate(),
                "--client-cert-auth",
                "--peer-cert-file=" + credentials.certificate(),
                "--peer-key-file=" + credentials.servingKey(),
                "--peer-trusted-ca-file=" + credentials.certificate(),
                "--peer-client-cert-auth",
                "--listen-peer-urls=https://" + Loopback.address(Loopback.freePort())));
    // etcd takes settings from ETCD_* variables, and those were meant for some other etcd.
    program.environment().keySet().removeIf(name -> name.startsWith("ETCD_"));
    // Version 3.4 refuses to run on Arm without this.
    program.environment().put("ETCD_UNSUPPORTED_ARCH", "arm64");
    return new Etcd(ChildProcess.start("etcd", program, dir.resolve("etcd.log")), endpoint);
  }

  void awaitReady() {
    process.awaitReady(() -> endpoint.answers("/health"));
  }

  String url() {
    return endpoint.uri().toString();
  }

  // Through the JSON gateway, because the envtest release has no etcdctl.
  void compact() {
    try {
      JsonNode status = AdminEndpoint.json(post("/v3/maintenance/status", object()));
      HttpResponse<String> answer =
          post("/v3/kv/compaction", object().set("revision", status.at("/header/revision")));
      if (!answer.body().contains("has been compacted")) {
        AdminEndpoint.json(answer);
      }
    } catch (IOException e) {
      throw SandboxException.because("cannot compact etcd at " + url(), e);
    } catch (InterruptedException e) {
      throw SandboxException.interrupted("compacting etcd", e);
    }
  }

  @Override
  public void close() {
    process.close();
  }

  private HttpResponse<String> post(String path, JsonNode body)
      throws IOException, InterruptedException {
    return endpoint.send("POST", path, "application/json", body);
  }

  private static ObjectNode object() {
    return JsonMapper.shared().createObjectNode();
  }
}
