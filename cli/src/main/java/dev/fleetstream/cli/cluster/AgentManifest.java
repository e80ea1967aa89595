package dev.fleetstream.cli.cluster;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.cli.cluster.credentials.MemberAccount;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.kube.manifest.ManifestWriter;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.tunnel.agent.AgentSettings;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** What runs an agent in a member. */
final class AgentManifest {
  private AgentManifest() {}

  static String write(String member, URI gateway, String image, AgentSettings settings) {
    List<ObjectNode> objects = template();
    only(objects, "Secret").set("data", settings.data());
    only(objects, "ClusterRoleBinding")
        .withObject("/metadata/annotations")
        .put(WellKnownKeys.MEMBER, member);
    ObjectNode pod = only(objects, "Deployment").withObject("/spec/template");
    ObjectNode container = (ObjectNode) pod.at("/spec/containers/0");
    container.put("image", image);
    container
        .putArray("args")
        .add("agent")
        .add("--gateway=" + gateway)
        .add("--bind=0.0.0.0")
        .add("--port=8424");
    // An agent reads its settings only when it connects, so a change has to replace its Pod.
    pod.withObject("/metadata/annotations")
        .put("fleetstream.dev/settings", Sha256.of(settings.data()));
    return ManifestWriter.write(objects);
  }

  /** A cluster has one agent at most, which may be another member's. */
  static boolean isAppliedFor(String member, BlockingClient cluster) {
    return cluster
        .find(MemberAccount.AGENT.binding())
        .filter(
            binding ->
                binding
                    .at("/metadata/annotations")
                    .path(WellKnownKeys.MEMBER)
                    .asString("")
                    .equals(member))
        .isPresent();
  }

  private static List<ObjectNode> template() {
    try (InputStream yaml = requireNonNull(AgentManifest.class.getResourceAsStream("agent.yaml"))) {
      return ManifestReader.read("agent.yaml", yaml.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ObjectNode only(List<ObjectNode> objects, String kind) {
    return objects.stream()
        .filter(it -> Json.text(it, "/kind").equals(kind))
        .findFirst()
        .orElseThrow();
  }
}
