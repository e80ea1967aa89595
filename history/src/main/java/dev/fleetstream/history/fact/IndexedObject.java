package dev.fleetstream.history.fact;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.wire.Topic;

/**
 * An object that has facts. The cluster of a FleetPlugin or FleetCluster is {@link Topic#HUB_KEY}.
 */
public record IndexedObject(long id, String cluster, ObjectRef ref) {
  public boolean isOnHub() {
    return cluster.equals(Topic.HUB_KEY);
  }

  public String describe() {
    return ObjectRefs.describe(ref);
  }
}
