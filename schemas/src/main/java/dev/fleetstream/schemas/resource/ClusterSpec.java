package dev.fleetstream.schemas.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.schemas.json.Json;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** How to reach a cluster, and the plugins that it names. */
public record ClusterSpec(
    @Required @JsonPropertyDescription("How Fleetstream reaches the cluster.") Access connection,
    @JsonPropertyDescription("Plugins for this cluster by name, whatever their install strategy.")
        @Nullable List<NamedPlugin> plugins,
    @JsonPropertyDescription(
            "Labels and annotations for every object that plugins create here. An object's own value wins.")
        @Nullable InheritedMetadata inheritedMetadata,
    @Size(max = 64)
        @JsonPropertyDescription(
            "Further kinds whose changes history records. They are only watched. A Secret's values are recorded as digests.")
        @Nullable List<ObservedKind> observe,
    @JsonPropertyDescription("Observe and report, but write nothing to this cluster.")
        @Nullable Boolean paused) {

  /** How to reach the cluster of a FleetCluster. */
  public static Connection connectionOf(JsonNode cluster) {
    return Json.bind(cluster.path("spec"), ClusterSpec.class)
        .connection()
        .asRecord(Json.text(cluster, "/metadata/name"));
  }

  /** Objects that history records though no plugin concerns them. */
  public record ObservedKind(
      @Required @Size(min = 1) @JsonPropertyDescription("Such as v1 or apps/v1.") String apiVersion,
      @Required @Size(min = 1) @JsonPropertyDescription("Such as ConfigMap.") String kind,
      @Pattern("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$")
          @JsonPropertyDescription("Only this namespace. The default is all.")
          @Nullable String namespace) {}

  /** What a cluster passes on to objects. */
  public record InheritedMetadata(
      @JsonPropertyDescription("Labels to add.") @Nullable Map<String, String> labels,
      @JsonPropertyDescription("Annotations to add.") @Nullable Map<String, String> annotations,
      @JsonPropertyDescription("The keys of this FleetCluster's own metadata to pass on.")
          @Nullable MetadataKeys fromCluster) {}

  /** Exactly one way to reach the cluster. */
  @ValidationRule(
      value =
          "(has(self.kubeconfigSecret) ? 1 : 0) + (has(self.hub) && self.hub ? 1 : 0) + (has(self.agent) && self.agent ? 1 : 0) == 1",
      message = "set exactly one of kubeconfigSecret, hub: true and agent: true")
  public record Access(
      @JsonPropertyDescription("A Secret on the hub that holds a kubeconfig for the cluster.")
          @Nullable SecretKey kubeconfigSecret,
      @JsonPropertyDescription("The hub itself is this member.") @Nullable Boolean hub,
      @JsonPropertyDescription(
              "An agent inside the cluster dials the gateway. `cluster add --agent` sets it up.")
          @Nullable Boolean agent) {
    public Connection asRecord(String cluster) {
      if (kubeconfigSecret != null) {
        return kubeconfigSecret.asRecord();
      }
      if (Boolean.TRUE.equals(agent)) {
        return SecretKey.madeFor(cluster).asRecord();
      }
      return new Connection(
          Boolean.TRUE.equals(hub) ? ConnectionType.Hub : ConnectionType.Unknown, null, null, null);
    }
  }

  /** One value of a Secret on the hub. */
  public record SecretKey(
      @Required @Size(min = 1) @JsonPropertyDescription("The Secret's namespace.") String namespace,
      @Required @Size(min = 1) @JsonPropertyDescription("The Secret's name.") String name,
      @JsonPropertyDescription("The kubeconfig's key. The default, \"value\", is Cluster API's.")
          @Nullable String key) {
    public static final String DEFAULT_KEY = "value";

    /**
     * Where `cluster add` keeps a member's kubeconfig. With an agent, its server is the gateway.
     */
    public static SecretKey madeFor(String cluster) {
      return new SecretKey(WellKnownKeys.HUB_NAMESPACE, cluster + "-kubeconfig", DEFAULT_KEY);
    }

    public Connection asRecord() {
      return new Connection(
          ConnectionType.KubeconfigSecret, namespace, name, requireNonNullElse(key, DEFAULT_KEY));
    }
  }

  /** A plugin that a cluster asks for, tunes or declines. */
  public record NamedPlugin(
      @Required @Size(min = 1) @JsonPropertyDescription("The FleetPlugin's name.") String name,
      @JsonPropertyDescription(
              "False keeps the plugin off this cluster even if its selector matches.")
          @Nullable Boolean enabled,
      @JsonPropertyDescription("Merged over the plugin's parameters and overrides.")
          @Nullable ObjectNode parameters,
      @JsonPropertyDescription("Observe and report, but write nothing for this plugin here.")
          @Nullable Boolean paused) {}
}
