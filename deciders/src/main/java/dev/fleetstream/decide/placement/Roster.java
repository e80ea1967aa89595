package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubListed;

/** Placement's knowledge of one of the two kinds, as the hub's watcher feeds it. */
interface Roster {
  void changed(HubChange change);

  /** Removes what a complete list did not hold. */
  void listed(HubListed listed);
}
