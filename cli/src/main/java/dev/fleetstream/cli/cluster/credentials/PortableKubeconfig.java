package dev.fleetstream.cli.cluster.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.kube.manifest.ManifestWriter;
import dev.fleetstream.schemas.json.Json;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/**
 * A kubeconfig of one context that refers to no file and no program.
 *
 * @param cluster and {@code user} are those entries' fields, and are never changed
 */
public record PortableKubeconfig(String name, ObjectNode cluster, ObjectNode user) {
  /** Reads what {@link #text} wrote. */
  public static PortableKubeconfig parse(String name, String text) {
    ObjectNode file = ManifestReader.readMap("the kubeconfig of " + name, text.getBytes(UTF_8));
    return new PortableKubeconfig(
        name, file.withObject("/clusters/0/cluster"), file.withObject("/users/0/user"));
  }

  public String server() {
    return Json.text(cluster, "/server");
  }

  public BearerToken token() {
    return new BearerToken(Json.text(user, "/token"));
  }

  /** With no other credential, and no impersonation. */
  public PortableKubeconfig withToken(BearerToken token) {
    return new PortableKubeconfig(name, cluster, Json.object().put("token", token.text()));
  }

  PortableKubeconfig withCluster(ObjectNode other) {
    return new PortableKubeconfig(name, other, user);
  }

  /** Reaches the member as the services will. */
  BlockingClient connect(String remedy) {
    Kubeconfig access = Kubeconfig.untrusted("the kubeconfig for " + name, text(), Set.of());
    return new BlockingClient("the member " + name, remedy, new ApiClient(access));
  }

  public String text() {
    ObjectNode file =
        Json.object().put("apiVersion", "v1").put("kind", "Config").put("current-context", name);
    file.putArray("clusters").addObject().put("name", name).set("cluster", cluster);
    file.putArray("users").addObject().put("name", name).set("user", user);
    file.putArray("contexts")
        .addObject()
        .put("name", name)
        .set("context", Json.object().put("cluster", name).put("user", name));
    return ManifestWriter.write(file);
  }

  @Override
  public String toString() {
    return "the kubeconfig for " + name;
  }
}
