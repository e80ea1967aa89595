package dev.fleetstream.eventsource.hub.resources;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * A FleetCluster or FleetPlugin as a list or an event showed it.
 *
 * @param listId null for an event
 */
public record ObservedResource(
    ObjectNode object, DefinitionState definition, @Nullable String listId) {
  public String name() {
    return Json.text(object, "/metadata/name");
  }

  public String uid() {
    return Json.text(object, "/metadata/uid");
  }

  public boolean isTerminating() {
    return object.path("metadata").has("deletionTimestamp");
  }

  /**
   * The field manager that has changed the object since it was last observed; null if that is not
   * known.
   */
  public @Nullable String changedBy(@Nullable ObservedResource earlier) {
    return Ownership.changedBy(
            earlier != null && earlier.uid().equals(uid()) ? earlier.object() : null, object)
        .orElse(null);
  }

  /**
   * A copy without managedFields, kubectl's last-applied annotation and spec.resources. The last
   * two may hold Secret values.
   */
  public ObjectNode trimmed() {
    ObjectNode copy = object.deepCopy();
    copy.withObjectProperty("metadata").remove("managedFields");
    if (copy.at("/metadata/annotations") instanceof ObjectNode annotations) {
      annotations.remove(WellKnownKeys.LAST_APPLIED);
    }
    if (copy.path("spec") instanceof ObjectNode spec) {
      spec.remove("resources");
    }
    return copy;
  }

  /** A change with no JSON. Unless the caller sets that, it stands for a deletion. */
  public HubChange change() {
    return HubChange.newBuilder()
        .setKind(Json.text(object, "/kind"))
        .setName(name())
        .setUid(uid())
        .setResourceVersion(Json.text(object, "/metadata/resourceVersion"))
        .setListId(listId)
        .setDefinitionUid(definition.uid())
        .setDefinitionDeleted(definition.deleted())
        .build();
  }
}
