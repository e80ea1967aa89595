package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.Clearance;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Table;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Lets one member act on each real cluster: the first that reached it. A second would fight it, and
 * prune its objects.
 */
record Identities(Fleet fleet) {
  /** A member has reached another cluster than before. Null stands for none. */
  void move(String member, @Nullable String from, @Nullable String to) {
    if (Objects.equals(from, to)) {
      return;
    }
    if (from != null) {
      members(from).remove(member);
      clear(from);
    }
    if (to != null) {
      members(to).put(member, new Count(fleet.step.position().getOffset()));
      clear(to);
    }
  }

  /** Tells each member that has reached this cluster whether it may act there. */
  void clear(String identity) {
    Table<Count> members = members(identity);
    List<String> byArrival =
        members.ids().stream()
            .sorted(Comparator.comparing(name -> members.require(name).getValue()))
            .toList();
    for (String member : byArrival) {
      String first = byArrival.get(0);
      String refusal =
          member.equals(first)
              ? null
              : "this is the same cluster as the member "
                  + first
                  + ", so nothing is written in this name. Delete one of the two FleetClusters";
      fleet.tell(member, ClusterEvent.newBuilder().setClearance(new Clearance(identity, refusal)));
    }
  }

  private Table<Count> members(String identity) {
    return fleet.step.table("identity", Count.class).under(identity);
  }
}
