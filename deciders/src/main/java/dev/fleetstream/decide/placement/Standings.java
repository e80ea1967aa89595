package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Table;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A plugin's installations, counted and listed by state. With these its status costs the same for
 * any number of clusters.
 */
record Standings(Fleet fleet, String plugin) {
  private static final String REMOVING = "removing";

  /** The status is null if the pairing is not shown. */
  void file(String cluster, Pairing pairing, @Nullable InstallationStatus status) {
    InstallationState filed = pairing.getFiledAs();
    InstallationState state = status == null ? null : status.getState();
    if (!Objects.equals(filed, state)) {
      if (filed != null) {
        clusters(filed).remove(cluster);
        add(filed.name(), -1);
      }
      if (state != null) {
        clusters(state).put(cluster, new Text(""));
        add(state.name(), 1);
      }
      pairing.setFiledAs(state);
    }
    boolean removing = status != null && status.getRemoving();
    if (removing != pairing.getFiledAsRemoving()) {
      add(REMOVING, removing ? 1 : -1);
      pairing.setFiledAsRemoving(removing);
    }
  }

  int count(InstallationState state) {
    return count(state.name());
  }

  int removing() {
    return count(REMOVING);
  }

  /** In order of name. */
  List<String> first(InstallationState state, int most) {
    return clusters(state).idsAfter("", most);
  }

  private int count(String name) {
    Count count = counts().get(name);
    return count == null ? 0 : (int) count.getValue();
  }

  private void add(String name, int more) {
    long sum = (long) count(name) + more;
    if (sum == 0) {
      counts().remove(name);
    } else {
      counts().put(name, new Count(sum));
    }
  }

  private Table<Count> counts() {
    return fleet.step.table("tally", Count.class).under(plugin);
  }

  private Table<Text> clusters(InstallationState state) {
    return fleet.step.table("standing", Text.class).under(plugin).under(state.name());
  }
}
