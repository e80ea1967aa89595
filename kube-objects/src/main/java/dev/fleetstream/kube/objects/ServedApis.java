package dev.fleetstream.kube.objects;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.schemas.json.Json;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Names what a cluster serves as Helm does: "group/version" and "group/version/Kind". */
public final class ServedApis {
  private ServedApis() {}

  /** Sorted. */
  public static List<String> all(ClusterReport facts) {
    return all(facts.getApis(), facts.getOtherApis());
  }

  public static List<String> all(Collection<String> some, Collection<String> more) {
    return Stream.concat(some.stream(), more.stream()).distinct().sorted().toList();
  }

  /** What a CustomResourceDefinition adds, once it is established. */
  public static List<ApiResource> of(JsonNode definition) {
    return definition
        .at("/spec/versions")
        .valueStream()
        .filter(version -> version.path("served").asBoolean(false))
        .map(
            version ->
                new ApiResource(
                    Json.text(definition, "/spec/group") + "/" + Json.text(version, "/name"),
                    Json.text(definition, "/spec/names/kind"),
                    Json.text(definition, "/spec/names/plural"),
                    Json.text(definition, "/spec/scope").equals("Namespaced"),
                    version.path("subresources").has("status")))
        .toList();
  }
}
