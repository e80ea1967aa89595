package dev.fleetstream.history.intake;

import dev.fleetstream.history.fact.Difference;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** Tells from managedFields who made a version of a member's object. */
final class ChangeAuthors {
  private ChangeAuthors() {}

  /** If so, the object has been changed since its creation. */
  static boolean hasSeveralManagers(JsonNode object) {
    return object.at("/metadata/managedFields").size() > 1;
  }

  static @Nullable String ofCreation(JsonNode object) {
    return Ownership.isOurs(object)
        ? WellKnownKeys.FIELD_MANAGER
        : Ownership.changedBy(null, object).orElse(null);
  }

  /**
   * The field manager of a change. A second write within one second leaves a manager's entry as it
   * was, so the fallback is the sole holder of the changed fields. A removed field has no holder.
   */
  static @Nullable String ofChange(JsonNode before, JsonNode after, List<Difference> diff) {
    Optional<String> writer = Ownership.changedBy(before, after);
    if (writer.isPresent() || diff.stream().anyMatch(field -> field.after() == null)) {
      return writer.orElse(null);
    }
    List<String> holders =
        diff.stream()
            .flatMap(field -> FieldHolders.of(after, JsonPointer.compile(field.path())).stream())
            .map(FieldHolders.Holder::manager)
            .distinct()
            .toList();
    return holders.size() == 1 ? holders.get(0) : null;
  }
}
