package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.require;
import static dev.fleetstream.decide.Invariants.same;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Held revisions, held removals and a paused plugin, by "What is held" in docs/safety.md. Each
 * history ends with all that is held approved.
 */
final class HoldScenario extends Scenario {
  private static final List<String> OBJECTS = List.of("a", "b", "c", "d");
  private static final Duration REMOVAL_WINDOW = Duration.ofMinutes(10);

  private record Spec(boolean selectsNone, boolean paused, boolean deleted) {}

  private final int maxPrune = pick(List.of(0, 1, 1, 9));
  private final int maxRemovals = pick(List.of(0, 1, 2, 9));
  private final Versions<Spec> spec = versions(new Spec(false, false, false));

  /** The objects of each content. They have its index as the key k. */
  private final List<SortedSet<String>> contents = new ArrayList<>();

  private Changes changes = new Changes();

  /** What has happened since the fleet was last at rest with nothing held. */
  private final class Changes {
    final long hubEpoch = fleet.hubEpoch();
    final int firstContent = Math.max(0, contents.size() - 1);

    /** By cluster: the objects that have been there all the while. */
    final Map<String, Set<String>> present = new HashMap<>();

    final Set<String> installed = new HashSet<>();

    /** The clusters that have lost the label, or whose plugin was deleted. */
    final Set<String> leaving = new HashSet<>();

    boolean selectedNone;

    /** The last content, and the removals, that an approval may have been meant for. */
    int approvedContent = -1;

    final Set<String> approvedRemovals = new HashSet<>();
    final Set<String> removedUnapproved = new TreeSet<>();

    Changes() {
      fleet.clusters.forEach((name, cluster) -> present.put(name, objects(cluster).keySet()));
      installed.addAll(Maps.filterValues(present, objects -> !objects.isEmpty()).keySet());
    }
  }

  HoldScenario(long seed, int mostMoves) {
    super(seed, mostMoves);
  }

  @Override
  void begin() {
    for (int count = 2 + random.nextInt(3); count > 0; count--) {
      join("c" + count, List.of("p"));
    }
    contents.add(new TreeSet<>(OBJECTS));
    publish(spec.latest());
    rest();
    changes = new Changes();
  }

  @Override
  void change() {
    Spec old = spec.latest();
    String cluster = anyCluster();
    switch (random.nextInt(16)) {
      case 0, 1, 2, 3, 4 -> {
        if (!old.deleted()) {
          SortedSet<String> objects = some(OBJECTS, 2);
          objects.add(pick(OBJECTS));
          contents.add(objects);
          publish(old);
        }
      }
      case 5, 6, 7, 8 -> {
        toggleLabel(cluster, "p");
        changes.leaving.add(cluster);
      }
      case 9 -> publish(new Spec(!old.selectsNone(), old.paused(), old.deleted()));
      case 10 -> publish(new Spec(old.selectsNone(), !old.paused(), old.deleted()));
      case 11 -> delete();
      case 12, 13 -> approve();
      default -> {
        String object = pick(OBJECTS);
        changes.present.get(cluster).remove(object);
        drift(cluster, "ConfigMap default/" + object);
      }
    }
  }

  private void publish(Spec next) {
    if (next.deleted() && onHub("p").isMissingNode()) {
      return;
    }
    int latest = contents.size() - 1;
    say(
        "p is %s with maxPrune %s, maxRemovals %s and content %s: %s"
            .formatted(next, maxPrune, maxRemovals, latest, contents.get(latest)));
    spec.add(next);
    changes.selectedNone |= next.selectsNone();
    fleet.plugin(
        "p",
        selecting(next.selectsNone() ? "typo" : "p")
            + Yamls.configMaps("" + latest, contents.get(latest).toArray(String[]::new))
            + "maxPrune: %s\nmaxRemovals: %s\npaused: %s"
                .formatted(maxPrune, maxRemovals, next.paused()));
  }

  /** Without its finalizer, it would leave nothing to approve on. */
  private void delete() {
    if (!spec.latest().deleted() && !onHub("p").at("/metadata/finalizers").isEmpty()) {
      say("p is deleted");
      spec.add(new Spec(spec.latest().selectsNone(), spec.latest().paused(), true));
      changes.leaving.addAll(members.keySet());
      fleet.hub.delete(FleetKind.PLUGIN, "p");
    }
  }

  /** Returns whether the status shows a hold. */
  private boolean approve() {
    if (!onHub("p").at("/status/heldRemovals/id").isString()) {
      return false;
    }
    say("approved: " + onHub("p").at("/status/heldRemovals"));
    changes.approvedContent = contents.size() - 1;
    changes.approvedRemovals.addAll(changes.selectedNone ? members.keySet() : changes.leaving);
    fleet.approveRemovals("p");
    return true;
  }

  @Override
  void check(Command command) {
    CommandHeader header = command.getHeader();
    String cluster = header.getCluster();
    String object = header.getObject().getName();
    require(spec.any(each -> !each.paused()), "a paused plugin writes", header);
    List<Integer> inForce = mayBeInForce(cluster);
    if (header.getAction() == Action.Apply) {
      require(inForce.contains(appliedValue(command)), "a held revision is applied", header);
      changes.installed.add(cluster);
      return;
    }
    boolean pruned = inForce.stream().anyMatch(content -> !contents.get(content).contains(object));
    if (!pruned && !changes.approvedRemovals.contains(cluster)) {
      require(changes.leaving.contains(cluster), "a deletion is not held", header);
      changes.removedUnapproved.add(cluster);
      require(
          changes.removedUnapproved.size() <= maxRemovals
              || LONGEST_MOVE.multipliedBy(mostMoves).compareTo(REMOVAL_WINDOW) > 0,
          "more than maxRemovals clusters lose the plugin",
          changes.removedUnapproved);
    }
  }

  /** The contents that the cluster can have come to, by approvals and by steps within maxPrune. */
  private List<Integer> mayBeInForce(String cluster) {
    boolean reinstalled =
        changes.approvedRemovals.contains(cluster)
            || (maxRemovals > 0 && changes.leaving.contains(cluster));
    List<Integer> reached = new ArrayList<>(List.of(changes.firstContent));
    for (int index = changes.firstContent + 1; index < contents.size(); index++) {
      int next = index;
      if (reinstalled
          || next <= changes.approvedContent
          || reached.stream()
              .anyMatch(
                  from ->
                      Sets.intersection(dropped(from, next), changes.present.get(cluster)).size()
                          <= maxPrune)) {
        reached.add(next);
      }
    }
    return reached;
  }

  private Set<String> dropped(int from, int to) {
    return Sets.difference(contents.get(from), contents.get(to));
  }

  @Override
  void checkAtRest() {
    if (spec.latest().paused()) {
      publish(new Spec(spec.latest().selectsNone(), false, spec.latest().deleted()));
      rest();
    }
    for (ModelCluster cluster : fleet.clusters.values()) {
      if (state(cluster.name, "p") == InstallationState.Held) {
        checkHeld(cluster);
      } else {
        checkConverged(cluster);
      }
    }
    // What a revision would delete can grow while it is held, and that is another hold.
    for (int round = 0; round < 2 && approve(); round++) {
      rest();
    }
    fleet.clusters.values().forEach(this::checkConverged);
    if (spec.latest().deleted() || spec.latest().selectsNone()) {
      require(!spec.latest().deleted() || onHub("p").isMissingNode(), "p is still on the hub", "p");
      changes = new Changes();
      publish(new Spec(false, false, false));
      rest();
    }
    changes = new Changes();
  }

  private void checkHeld(ModelCluster cluster) {
    int latest = contents.size() - 1;
    require(
        isWanted(cluster.name)
            ? IntStream.range(changes.firstContent, latest)
                .anyMatch(from -> dropped(from, latest).size() > maxPrune)
            : changes.selectedNone || changes.leaving.size() > maxRemovals,
        "a change within the limits is held",
        cluster.name);
    // A removal that is first seen while the hub is listed is not healed.
    boolean neverInstalled = !changes.installed.contains(cluster.name);
    require(
        (!isWanted(cluster.name) && (neverInstalled || changes.hubEpoch != fleet.hubEpoch()))
            || mayBeInForce(cluster.name).stream()
                .anyMatch(
                    content ->
                        objects(cluster).entrySet().containsAll(desired(content).entrySet())),
        "a held cluster is not healed",
        cluster.name + " has " + objects(cluster));
  }

  private void checkConverged(ModelCluster cluster) {
    boolean wanted = isWanted(cluster.name);
    same(
        objects(cluster),
        wanted ? desired(contents.size() - 1) : Map.of(),
        cluster.name + " is not as desired");
    same(
        state(cluster.name, "p"),
        wanted ? InstallationState.Healthy : null,
        cluster.name + " has the wrong state");
  }

  private boolean isWanted(String cluster) {
    return hasLabel(cluster, "p") && !spec.latest().selectsNone() && !spec.latest().deleted();
  }

  private Map<String, String> desired(int content) {
    return Maps.toMap(contents.get(content), object -> "" + content);
  }

  private static Map<String, String> objects(ModelCluster cluster) {
    Map<String, String> values = new TreeMap<>(Maps.toMap(OBJECTS, cluster::value));
    values.values().removeIf(String::isEmpty);
    return values;
  }
}
