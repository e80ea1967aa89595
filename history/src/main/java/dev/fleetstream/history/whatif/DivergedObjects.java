package dev.fleetstream.history.whatif;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.history.replay.InMemoryTopology;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import io.fabric8.zjsonpatch.JsonPatch;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The objects for which the two runs have sent different commands, and those commands. */
final class DivergedObjects {
  final WriteDifferences writes = new WriteDifferences();
  private final InMemoryTopology recorded;
  private final Map<String, Map<String, ObjectRef>> objects = new HashMap<>();

  DivergedObjects(InMemoryTopology recorded) {
    this.recorded = recorded;
  }

  Collection<ObjectRef> on(String cluster) {
    return objects.getOrDefault(cluster, Map.of()).values();
  }

  void onlyRecorded(Command command, long time) {
    markDiverged(command);
    writes.add(new WriteDifference(Instant.ofEpochMilli(time), command, null, List.of()));
  }

  void onlyOther(Command command, long time, InMemoryTopology other) {
    markDiverged(command);
    CommandHeader header = command.getHeader();
    List<FieldChange> diff = List.of();
    if (command.getBody() != null && command.getUid() != null) {
      JsonNode body = Json.parse(command.getBody());
      diff =
          header.getAction() == Action.Apply
              ? recorded
                  .member(header.getCluster())
                  .desired(header.getObject())
                  .map(
                      before ->
                          WriteDifferences.readable(
                              withoutOwnKeys(before), withoutOwnKeys((ObjectNode) body)))
                  .orElse(diff)
              : other
                  .member(header.getCluster())
                  .live(header.getObject())
                  .map(live -> WriteDifferences.readable(live, JsonPatch.apply(body, live)))
                  .orElse(diff);
    }
    writes.add(new WriteDifference(Instant.ofEpochMilli(time), null, command, diff));
  }

  private static ObjectNode withoutOwnKeys(ObjectNode manifest) {
    manifest.withObject("/metadata/labels").remove(WellKnownKeys.MANAGED);
    manifest.withObject("/metadata/annotations").remove(WellKnownKeys.PLUGINS);
    return manifest;
  }

  private void markDiverged(Command command) {
    CommandHeader header = command.getHeader();
    if (!header.getCluster().equals(Topic.HUB_KEY)) {
      objects
          .computeIfAbsent(header.getCluster(), cluster -> new TreeMap<>())
          .put(Identity.of(header.getObject()), header.getObject());
    }
  }

  boolean has(String cluster, ObjectRef object) {
    return objects.getOrDefault(cluster, Map.of()).containsKey(Identity.of(object));
  }
}
