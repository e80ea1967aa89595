package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.state.HookResync;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.WriteState;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What caused a write.
 *
 * @param otherWriter who changed the object on the cluster, in words; null if a spec changed
 */
public record WriteCause(
    Position position, @Nullable String changedBy, @Nullable String otherWriter) {
  public static WriteCause at(Position position) {
    return new WriteCause(position, null, null);
  }

  public static WriteCause of(WriteState writes) {
    return new WriteCause(writes.getCause(), writes.getChangedBy(), null);
  }

  public static WriteCause of(HookResync resync) {
    return new WriteCause(resync.getCause(), resync.getChangedBy(), null);
  }

  public static WriteCause of(Installation installation) {
    return new WriteCause(installation.getCause(), installation.getChangedBy(), null);
  }

  public static WriteCause of(Position position, Change change) {
    JsonNode after = change.after();
    Optional<String> manager =
        after == null ? Optional.empty() : Ownership.changedBy(change.before(), after);
    return new WriteCause(
        position, manager.orElse(null), manager.orElseGet(() -> likelyWriter(change)));
  }

  /** Deleting an object, or only removing fields, leaves no name in managedFields. */
  private static String likelyWriter(Change change) {
    JsonNode before = change.before();
    JsonNode after = change.after();
    if (after == null) {
      return "whoever deletes it";
    }
    String plugins = after.at("/metadata/annotations").path(WellKnownKeys.PLUGINS).asString("");
    if (Ownership.isOurs(after) && (before == null || !hash(before).equals(hash(after)))) {
      return WellKnownKeys.FIELD_MANAGER + (plugins.isEmpty() ? "" : ", for the plugin " + plugins);
    }
    return Ownership.changedBy(null, after)
        .map(manager -> "probably " + manager)
        .orElse("a writer that only removes fields");
  }

  private static JsonNode hash(JsonNode object) {
    return object.at("/metadata/annotations").path(WellKnownKeys.HASH);
  }
}
