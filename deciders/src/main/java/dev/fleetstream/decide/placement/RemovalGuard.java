package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Removal;
import dev.fleetstream.decide.core.Grace;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Lets a plugin leave only a few clusters at a time, and never all of them for a changed selector.
 * Each removal is pending for as long as its objects' grace, so that those of one mistake are
 * judged together, however they arrive.
 */
record RemovalGuard(Fleet fleet, PluginEntry plugin) {
  /** A timer: judge a plugin's pending removals. */
  static final String JUDGE = "removals";

  private static final int DEFAULT_LIMIT = 3;
  private static final long WINDOW_MILLIS = 600_000;

  /** The state of a cluster's removal, which starts now if it is new. */
  Removal request(String cluster, Cause cause) {
    Removal removal = pending().get(cluster);
    if (removal == null) {
      boolean bySelector = plugin.getSelectorChanged() && !plugin.getLeaving();
      removal =
          Removal.newBuilder()
              .setSince(fleet.step.now())
              .setBySelector(bySelector)
              .setCleared(!bySelector && cannotExceedLimit())
              .setCause(cause.position())
              .setChangedBy(cause.changedBy())
              .build();
      pending().put(cluster, removal);
    }
    if (!removal.getCleared()) {
      judgeAt(fleet.step.now());
    }
    return removal;
  }

  /** Call it before a changed spec.installStrategy is carried to the clusters. */
  void selectorChanged() {
    Table<Pairing> pairings = fleet.pairings(name());
    plugin.setSelectorChanged(true);
    plugin.setSelectedBefore(
        (int)
            pairings.ids().stream()
                .filter(cluster -> Pairings.isInstalled(pairings.require(cluster)))
                .filter(
                    cluster ->
                        pending().get(cluster) == null
                            || pending().require(cluster).getBySelector())
                .count());
  }

  /** The cluster has been told to remove the plugin. */
  void departed(String cluster) {
    pending().remove(cluster);
    departures().put(cluster, new Count(fleet.step.now()));
  }

  /** Holds or clears as many removals as the step has room for, and returns their clusters. */
  List<String> judge() {
    List<String> clusters = plugin.getCursor() == null ? pending().ids() : List.of();
    if (clusters.isEmpty()) {
      return clusters;
    }
    long now = fleet.step.now();
    boolean tooMany = losing(clusters) > limit() || selectorDropsAll();
    String settings = settings();
    long hold = 0;
    List<String> changed = new ArrayList<>();
    for (String cluster : clusters) {
      Removal removal = pending().require(cluster);
      long due = removal.getSince() + Grace.MILLIS;
      if (changed.size() > fleet.step.room()) {
        judgeAt(now);
        break;
      } else if (removal.getCleared()) {
        // One that waits for a dependent is placed again when that has left.
        Pairing pairing = fleet.pairings(name()).get(cluster);
        if (pairing == null || !pairing.getBlocked()) {
          changed.add(cluster);
        }
      } else if (removal.getHold() != 0) {
        // While a mistake is mended cluster by cluster, the last few must not slip through.
        if (!tooMany && !removal.getHeldUnder().equals(settings)) {
          removal.setHold(0);
          removal.setSince(now);
          judgeAt(now + Grace.MILLIS);
          changed.add(cluster);
        }
        removal.setHeldUnder(settings);
      } else if (tooMany) {
        hold = hold == 0 ? Holds.number(fleet, plugin) : hold;
        removal.setHold(hold);
        removal.setHeldUnder(settings);
        changed.add(cluster);
      } else if (due <= now) {
        removal.setCleared(true);
        changed.add(cluster);
      } else {
        judgeAt(due);
      }
    }
    fleet.step.spend(changed.size());
    return changed;
  }

  /** Clears the removals that are held under numbers up to this one. */
  void approve(long approved, Cause cause) {
    held()
        .forEach(
            (cluster, hold) -> {
              if (hold <= approved) {
                Removal removal = pending().require(cluster);
                removal.setCleared(true);
                removal.setCause(cause.position());
                removal.setChangedBy(cause.changedBy());
              }
            });
    judgeAt(fleet.step.now());
  }

  void judgeAt(long time) {
    fleet.step.timers().set(time, JUDGE, name());
  }

  String explain(Removal removal, String why) {
    String rule =
        removal.getBySelector() && plugin.getSelectedBefore() <= limit()
            ? "the changed spec.installStrategy takes the plugin off all of its clusters"
            : "more than "
                + Phrases.count(limit(), "cluster")
                + " would lose the plugin within ten minutes (spec.maxRemovals)";
    return "the removal is held, as %s. It was set off because %s. If that is intended, run `fleetstream approve %s --removals`"
        .formatted(rule, why, name());
  }

  void forget() {
    departures().clear();
  }

  /** The number of each hold, by cluster. */
  SortedMap<String, Long> held() {
    SortedMap<String, Long> held = new TreeMap<>();
    for (String cluster : pending().ids()) {
      Removal removal = pending().require(cluster);
      if (removal.getHold() != 0 && !removal.getCleared()) {
        held.put(cluster, removal.getHold());
      }
    }
    return held;
  }

  private boolean selectorDropsAll() {
    long dropped =
        pending().ids().stream().filter(each -> pending().require(each).getBySelector()).count();
    return dropped > 0 && dropped >= plugin.getSelectedBefore();
  }

  /** Counts back from the oldest pending removal, so that waiting does not shrink the count. */
  private int losing(List<String> clusters) {
    long oldest =
        clusters.stream().mapToLong(each -> pending().require(each).getSince()).min().orElseThrow();
    Set<String> losing = new HashSet<>(clusters);
    for (String cluster : departures().ids()) {
      if (departures().require(cluster).getValue() > oldest - WINDOW_MILLIS) {
        losing.add(cluster);
      } else {
        departures().remove(cluster);
      }
    }
    return losing.size();
  }

  /** Then there is nothing to wait for. */
  private boolean cannotExceedLimit() {
    int limit = Math.min(limit(), Integer.MAX_VALUE - 1);
    Set<String> clusters = new HashSet<>(fleet.pairings(name()).idsAfter("", limit + 1));
    clusters.addAll(departures().idsAfter("", limit + 1));
    return clusters.size() <= limit;
  }

  private int limit() {
    return Json.parse(plugin.getSpec()).path("maxRemovals").asInt(DEFAULT_LIMIT);
  }

  private String settings() {
    return Sha256.of(Json.parseObject(plugin.getSpec()).retain("installStrategy", "maxRemovals"))
        .substring(0, 16);
  }

  private Table<Removal> pending() {
    return fleet.removals(name());
  }

  /** When each cluster last lost the plugin. */
  private Table<Count> departures() {
    return fleet.step.table("departure", Count.class).under(name());
  }

  private String name() {
    return plugin.getObject().getName();
  }
}
