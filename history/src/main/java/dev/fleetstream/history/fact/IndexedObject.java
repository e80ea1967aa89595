package dev.fleetstream.history.fact;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.wire.Topic;

/** An object that some fact concerns. The hub's own have {@link Topic#HUB_KEY} for a cluster. */
public record IndexedObject(long id, String cluster, ObjectRef ref) {
  public boolean isOnHub() {
    return cluster.equals(Topic.HUB_KEY);
  }

  public String describe() {
    return ObjectRefs.describe(ref);
  }
}
