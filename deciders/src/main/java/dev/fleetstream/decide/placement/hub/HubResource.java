package dev.fleetstream.decide.placement.hub;

import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.schemas.resource.FleetKind;

/** A stored FleetCluster or FleetPlugin. */
public interface HubResource {
  FleetKind kind();

  HubObject object();

  HubWrites writes();

  /** Opens the resource's entry for writing. Only the status package calls this. */
  HubWrites editWrites();

  default String name() {
    return object().getName();
  }

  default boolean hasUid(String uid) {
    return object().getUid().equals(uid);
  }

  /** One watcher writes a list's items and then its marker, so what the list lacked is gone. */
  default boolean isMissingFrom(HubListed listed) {
    return !object().getListId().equals(listed.getList().getListId());
  }
}
