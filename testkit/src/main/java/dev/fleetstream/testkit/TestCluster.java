package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * One cluster, as its administrator sees it: through kubectl, its API and the server's audit log.
 */
public final class TestCluster {
  private final ControlPlanes planes;
  private final String name;
  private final Kubectl kubectl;
  private final KubeApi api;
  private final ObjectReader objects;

  private TestCluster(ControlPlanes planes, String name) {
    this.planes = planes;
    this.name = name;
    this.kubectl = new Kubectl(planes.kubectl(), planes.kubeconfig(name));
    this.api = new KubeApi(kubectl);
    this.objects = new ObjectReader(api);
  }

  public static TestCluster of(ControlPlanes planes, String name) {
    return new TestCluster(planes, name);
  }

  public String name() {
    return name;
  }

  public Path kubeconfig() {
    return kubectl.kubeconfig();
  }

  public String kubeconfigText() {
    return read(kubeconfig());
  }

  /** Applies server-side as the field manager "kubectl", taking over fields that conflict. */
  public void apply(String yaml) {
    kubectl.run(yaml, List.of("apply", "--server-side", "--force-conflicts", "--filename=-"));
  }

  /**
   * Returns kubectl's standard output.
   *
   * @throws IllegalStateException with its standard error, if it fails
   */
  public String kubectl(String... args) {
    return kubectl.run("", List.of(args));
  }

  /**
   * The object with its managedFields, or nothing if it or its kind does not exist.
   *
   * @param namespace null or empty for a cluster-scoped object
   */
  public Optional<JsonNode> get(
      String kindOrResource, @Nullable String namespace, String objectName) {
    try {
      return objects.get(
          kindOrResource,
          namespace == null || namespace.isEmpty() ? "default" : namespace,
          objectName);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  public KubeApi api() {
    return api;
  }

  /** Kills the API server. A test that shares this cluster has to start it again. */
  public void stop() {
    planes.stop(name);
  }

  public void start() {
    planes.start(name);
  }

  /** See {@link ControlPlanes#simulateWorkloads}. */
  public void simulateWorkloads() {
    planes.simulateWorkloads(name);
  }

  /**
   * All writes so far by clients with such a user agent, in the order in which they finished. The
   * server logs a request just after it answers, so await a write that is expected.
   */
  public List<AuditedWrite> writesBy(String userAgentPrefix) {
    String log = read(planes.auditLog(name));
    // The server may be in the middle of the last line.
    return log.substring(0, log.lastIndexOf('\n') + 1)
        .lines()
        .map(JsonMapper.shared()::readTree)
        .filter(event -> event.path("userAgent").asString("").startsWith(userAgentPrefix))
        .map(AuditedWrite::from)
        .toList();
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
