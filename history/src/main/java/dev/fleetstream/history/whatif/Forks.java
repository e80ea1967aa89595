package dev.fleetstream.history.whatif;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.decide.render.Identity;
import dev.fleetstream.history.replay.World;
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

/** The objects for which the two worlds have sent different commands, and those commands. */
final class Forks {
  final Writes writes = new Writes();
  private final World recorded;
  private final Map<String, Map<String, ObjectRef>> forked = new HashMap<>();

  Forks(World recorded) {
    this.recorded = recorded;
  }

  Collection<ObjectRef> on(String cluster) {
    return forked.getOrDefault(cluster, Map.of()).values();
  }

  void onlyRecorded(Command command, long time) {
    fork(command);
    writes.add(new Write(Instant.ofEpochMilli(time), command, null, List.of()));
  }

  void onlyOther(Command command, long time, World other) {
    fork(command);
    CommandHeader header = command.getHeader();
    List<FieldChange> diff = List.of();
    if (command.getBody() != null && command.getUid() != null) {
      JsonNode body = Json.parse(command.getBody());
      diff =
          header.getAction() == Action.Apply
              ? recorded
                  .member(header.getCluster())
                  .desired(header.getObject())
                  .map(before -> Writes.readable(unmarked(before), unmarked((ObjectNode) body)))
                  .orElse(diff)
              : other
                  .member(header.getCluster())
                  .live(header.getObject())
                  .map(live -> Writes.readable(live, JsonPatch.apply(body, live)))
                  .orElse(diff);
    }
    writes.add(new Write(Instant.ofEpochMilli(time), null, command, diff));
  }

  private static ObjectNode unmarked(ObjectNode manifest) {
    manifest.withObject("/metadata/labels").remove(WellKnownKeys.MANAGED);
    manifest.withObject("/metadata/annotations").remove(WellKnownKeys.PLUGINS);
    return manifest;
  }

  private void fork(Command command) {
    CommandHeader header = command.getHeader();
    if (!header.getCluster().equals(Topic.HUB_KEY)) {
      forked
          .computeIfAbsent(header.getCluster(), cluster -> new TreeMap<>())
          .put(Identity.of(header.getObject()), header.getObject());
    }
  }

  boolean has(String cluster, ObjectRef object) {
    return forked.getOrDefault(cluster, Map.of()).containsKey(Identity.of(object));
  }
}
