package dev.fleetstream.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.cli.shell.Cluster;
import dev.fleetstream.cli.shell.Written;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.resource.ClusterSpec;
import dev.fleetstream.schemas.resource.ClusterSpec.SecretKey;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** One member's entries on the hub. Only what differs is written. */
public record Registration(Cluster hub, String name) {
  private static final String IDENTITY = "fleetstream.dev/cluster-uid";
  private static final ApiPath CLUSTERS = ApiPath.of(FleetKind.CLUSTER);

  /** Says whether the Secret had to be written. */
  public boolean storeKubeconfig(String kubeconfig) {
    return store(kubeconfig, null);
  }

  /** Refuses to give a member's name, and so its plugins, to another cluster. */
  void requireSameCluster(String identity) {
    ApiPath path = ApiPath.SECRETS.in(Marks.HUB_NAMESPACE).named(secretName());
    Optional<String> stored =
        hub.call("read Secret " + secretName(), api -> api.find(path))
            .flatMap(live -> live.at("/metadata/annotations").path(IDENTITY).stringValueOpt());
    List<String> known = Stream.concat(stored.stream(), lastSeen().stream()).toList();
    if (!known.isEmpty()
        && !known.contains(identity)
        && hub.call("read FleetCluster " + name, api -> api.find(CLUSTERS.named(name)))
            .isPresent()) {
      throw new FleetstreamException(
          "the member %s is another cluster than this context's. Check --from-context, or pass --replace to install its plugins on this one."
              .formatted(name));
    }
  }

  /** The identity of the cluster that the services last reached under this name. */
  Optional<String> lastSeen() {
    return hub.call("read FleetCluster " + name, api -> api.find(CLUSTERS.named(name)))
        .flatMap(live -> live.at("/status/clusterUid").stringValueOpt());
  }

  private boolean store(String kubeconfig, @Nullable String identity) {
    String value = Base64.getEncoder().encodeToString(kubeconfig.getBytes(UTF_8));
    ApiPath path = ApiPath.SECRETS.in(Marks.HUB_NAMESPACE).named(secretName());
    if (hub.call("read Secret " + secretName(), api -> api.find(path))
        .filter(live -> Json.text(live, "/data/" + SecretKey.DEFAULT_KEY).equals(value))
        .isPresent()) {
      return false;
    }
    ObjectNode secret = Json.object().put("apiVersion", "v1").put("kind", "Secret");
    secret.putObject("metadata").put("namespace", Marks.HUB_NAMESPACE).put("name", secretName());
    if (identity != null) {
      secret.withObject("/metadata/annotations").put(IDENTITY, identity);
    }
    secret.putObject("data").put(SecretKey.DEFAULT_KEY, value);
    hub.apply(ApiPath.SECRETS, secret);
    return true;
  }

  /** Labels that are not given stay, because losing one could uninstall plugins. */
  Written register(String kubeconfig, String identity, Map<String, String> labels) {
    SecretKey key = new SecretKey(Marks.HUB_NAMESPACE, secretName(), SecretKey.DEFAULT_KEY);
    return register(
        new ClusterSpec.Access(key, null, null), labels, () -> store(kubeconfig, identity));
  }

  Written registerAgent(Map<String, String> labels) {
    return register(new ClusterSpec.Access(null, null, true), labels, () -> false);
  }

  /** Deletes the Secret that {@link #register} made, if there is one, and gives its name. */
  Optional<String> removeKubeconfig() {
    ApiPath path = ApiPath.SECRETS.in(Marks.HUB_NAMESPACE).named(secretName());
    Optional<ObjectNode> ours =
        hub.call("read Secret " + secretName(), api -> api.find(path))
            .filter(live -> live.at("/metadata/annotations").has(IDENTITY));
    ours.ifPresent(
        live ->
            hub.call(
                "delete Secret " + secretName(),
                api ->
                    api.delete(
                        path, Json.text(live, "/metadata/uid"), ApiClient.Propagation.Background)));
    return ours.map(live -> Marks.HUB_NAMESPACE + "/" + secretName());
  }

  private Written register(
      ClusterSpec.Access access, Map<String, String> labels, BooleanSupplier storeCredentials) {
    Optional<ObjectNode> live =
        hub.call("read FleetCluster " + name, api -> api.find(CLUSTERS.named(name)));
    if (live.filter(it -> it.path("metadata").has("deletionTimestamp")).isPresent()) {
      throw new FleetstreamException(
          "FleetCluster %s is being deleted. Add it again once it is gone.".formatted(name));
    }
    boolean stored = storeCredentials.getAsBoolean();
    JsonNode connection = Json.tree(access);
    String action = "write FleetCluster " + name;
    if (live.isEmpty()) {
      hub.call(action, api -> api.create(CLUSTERS, manifest(connection, labels)));
      return Written.created;
    }
    ArrayNode patch = changes(live.get(), connection, labels);
    if (!patch.isEmpty()) {
      hub.call(action, api -> api.patch(CLUSTERS.named(name), patch));
    }
    return stored || !patch.isEmpty() ? Written.configured : Written.unchanged;
  }

  private ObjectNode manifest(JsonNode connection, Map<String, String> labels) {
    return Json.object()
        .put("apiVersion", FleetKind.API_VERSION)
        .put("kind", FleetKind.CLUSTER.kind())
        .set("metadata", Json.object().put("name", name).set("labels", Json.tree(labels)))
        .set("spec", Json.object().set("connection", connection));
  }

  private ArrayNode changes(JsonNode live, JsonNode connection, Map<String, String> labels) {
    ArrayNode patch = Json.array();
    JsonPointer all = JsonPointer.compile("/metadata/labels");
    if (live.at(all).isObject()) {
      labels.forEach((key, value) -> set(patch, live, all.appendProperty(key), Json.tree(value)));
    } else if (!labels.isEmpty()) {
      set(patch, live, all, Json.tree(labels));
    }
    set(patch, live, JsonPointer.compile("/spec/connection"), connection);
    return patch;
  }

  private static void set(ArrayNode patch, JsonNode live, JsonPointer path, JsonNode value) {
    if (!live.at(path).equals(value)) {
      patch.addObject().put("op", "add").put("path", path.toString()).set("value", value);
    }
  }

  private String secretName() {
    return name + "-kubeconfig";
  }
}
