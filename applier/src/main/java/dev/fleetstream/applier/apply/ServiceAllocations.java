package dev.fleetstream.applier.apply;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The IP addresses and ports that a Service is allocated. A dry run does not check that they are
 * free.
 */
public final class ServiceAllocations {
  private ServiceAllocations() {}

  /** Whether the manifest asks for one that the live object does not hold. */
  public static boolean asksForAnother(JsonNode manifest, JsonNode live) {
    return Json.text(manifest, "/kind").equals("Service") && !of(live).containsAll(of(manifest));
  }

  private static List<String> of(JsonNode service) {
    return Stream.of("clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort")
        .flatMap(field -> service.path("spec").findValues(field).stream())
        .flatMap(value -> value.isArray() ? value.valueStream() : Stream.of(value))
        .map(value -> value.asString(""))
        .filter(value -> !Set.of("", "0", "None").contains(value))
        .toList();
  }
}
