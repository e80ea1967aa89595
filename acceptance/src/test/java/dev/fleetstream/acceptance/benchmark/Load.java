package dev.fleetstream.acceptance.benchmark;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/** 5,000 ConfigMaps in 25 bundles, shared evenly by some members. The name is their namespace. */
record Load(String name, List<String> members) {
  static final int OBJECTS = 5_000;
  static final int BUNDLES = 25;

  int onEachMember() {
    return OBJECTS / members.size();
  }

  List<ObjectNode> bundle(int bundle, int version) {
    return IntStream.range(0, onEachMember())
        .filter(i -> i % BUNDLES == bundle)
        .mapToObj(i -> object(i, version))
        .toList();
  }

  List<ObjectNode> objects(int version) {
    return IntStream.range(0, onEachMember()).mapToObj(i -> object(i, version)).toList();
  }

  ApiPath collection() {
    return ApiPath.CONFIG_MAPS.in(name);
  }

  static ObjectNode list(List<ObjectNode> objects) {
    return Json.object()
        .put("apiVersion", "v1")
        .put("kind", "ConfigMapList")
        .set("items", Json.array().addAll(objects));
  }

  private ObjectNode object(int number, int version) {
    ObjectNode object = Json.object().put("apiVersion", "v1").put("kind", "ConfigMap");
    object.putObject("metadata").put("namespace", name).put("name", "o" + number);
    object
        .putObject("data")
        .put("version", "" + version)
        .put("settings", "setting = value\n".repeat(16));
    return object;
  }
}
