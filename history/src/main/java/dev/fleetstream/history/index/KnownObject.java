package dev.fleetstream.history.index;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kube.ObjectRefs;

/** An object that some fact concerns. The hub's own have {@link Topic#HUB_KEY} for a cluster. */
public record KnownObject(long id, String cluster, ObjectRef ref) {
  public boolean isOnHub() {
    return cluster.equals(Topic.HUB_KEY);
  }

  public String describe() {
    return ObjectRefs.describe(ref);
  }
}
