package dev.fleetstream.decide.placement.clusters;

import dev.fleetstream.avro.Clearance;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.store.ClusterEvents;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.store.Table;
import dev.fleetstream.decide.store.TableView;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Lets one FleetCluster write to each real cluster: the first that reached it. A second would fight
 * the first, and prune its objects.
 */
public final class ClusterIdentities {
  private final Step step;

  public ClusterIdentities(Step step) {
    this.step = step;
  }

  /** A FleetCluster has reached another real cluster than before. Null stands for none. */
  public void changed(String member, @Nullable String from, @Nullable String to) {
    if (Objects.equals(from, to)) {
      return;
    }
    if (from != null) {
      members(from).remove(member);
      sendClearances(from);
    }
    if (to != null) {
      members(to).put(member, new Count(step.position().getOffset()));
      sendClearances(to);
    }
  }

  /** Tells each FleetCluster that has reached this real cluster whether it may write there. */
  public void sendClearances(String identity) {
    TableView<Count> members = members(identity).readOnly();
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
      ClusterEvents.send(
          step, member, ClusterEvent.newBuilder().setClearance(new Clearance(identity, refusal)));
    }
  }

  private Table<Count> members(String identity) {
    return PlacementTable.IDENTITIES.open(step).under(identity);
  }
}
