package dev.fleetstream.cli.plugin;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.InstallStrategy;
import dev.fleetstream.schemas.resource.LabelSelector;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What the user asked for. Null leaves a field as it is. */
record PluginRequest(
    String name,
    List<ObjectNode> objects,
    @Nullable String namespace,
    @Nullable LabelSelector selector) {

  /** A FleetPlugin with nothing but its name. */
  ObjectNode blank() {
    return Json.object()
        .put("apiVersion", FleetKind.API_VERSION)
        .put("kind", FleetKind.PLUGIN.kind())
        .set("metadata", Json.object().put("name", name));
  }

  /** A copy of the plugin with this request carried out, and all else as it was. */
  ObjectNode appliedTo(ObjectNode plugin, List<Shard> shards) {
    ObjectNode result = plugin.deepCopy();
    ObjectNode spec = result.withObjectProperty("spec");
    if (selector != null) {
      spec.withObjectProperty("installStrategy")
          .put("type", InstallStrategy.Type.Selector.name())
          .set("clusterSelector", Json.tree(selector));
    }
    if (namespace != null) {
      spec.put("namespace", namespace);
    }
    spec.set("sources", sources(spec.path("sources"), shards));
    return result;
  }

  /** The new shards take the place of the old, as the order of sources is part of the content. */
  private ArrayNode sources(JsonNode old, List<Shard> shards) {
    ArrayNode sources = Json.array();
    old.valueStream().takeWhile(source -> !Shard.isNamedBy(source, name)).forEach(sources::add);
    shards.forEach(shard -> sources.add(shard.source()));
    old.valueStream()
        .dropWhile(source -> !Shard.isNamedBy(source, name))
        .filter(source -> !Shard.isNamedBy(source, name))
        .forEach(sources::add);
    return sources;
  }
}
