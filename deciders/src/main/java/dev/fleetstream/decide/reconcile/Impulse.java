package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What set a write off.
 *
 * @param rival who changed something on the cluster, in words; null if a spec changed
 */
record Impulse(Position position, @Nullable String changedBy, @Nullable String rival) {
  static Impulse of(Installation installation) {
    return new Impulse(installation.getCause(), installation.getChangedBy(), null);
  }

  static Impulse of(Position position, Change change) {
    JsonNode after = change.after();
    Optional<String> manager =
        after == null ? Optional.empty() : Ownership.changedBy(change.before(), after);
    return new Impulse(position, manager.orElse(null), manager.orElseGet(() -> suspect(change)));
  }

  /** Deleting an object, or only removing fields, leaves no name in managedFields. */
  private static String suspect(Change change) {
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
