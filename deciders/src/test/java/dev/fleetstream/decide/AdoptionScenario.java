package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.isLabelled;
import static dev.fleetstream.decide.Invariants.isOurs;
import static dev.fleetstream.decide.Invariants.require;
import static dev.fleetstream.decide.Invariants.same;

import com.google.common.collect.Sets;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.InstallationState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * A plugin meets other people's objects, and may leave its own behind, by "Adoption" and
 * "Releasing" in docs/plugins.md.
 */
final class AdoptionScenario extends Scenario {
  private static final List<String> OBJECTS = List.of("a", "b", "c");
  private static final List<String> VALUES = List.of("1", "2");

  private final String adoption = bySeed(List.of("IfNoDiff", "Never", "IfNoDiff", "Always"));
  private final boolean orphans = bySeed(List.of(true, false, false));
  private SortedSet<String> wanted = new TreeSet<>();
  private String value = "";

  /**
   * By cluster and object: the plugin has had it in this history, so that another of its name is
   * drift, and not an object to adopt.
   */
  private final Set<List<String>> owned = new HashSet<>();

  /** The objects that a content has lacked, and that may still be due to be pruned. */
  private final Set<String> dropped = new HashSet<>();

  /** The clusters that the plugin has ever left. */
  private final Set<String> left = new HashSet<>();

  AdoptionScenario(long seed, int mostMoves) {
    super(seed, mostMoves);
  }

  @Override
  void begin() {
    for (int count = 2 + random.nextInt(2); count > 0; count--) {
      ModelCluster cluster = join("c" + count, List.of("p"));
      some(OBJECTS, 2).forEach(object -> createTheirs(cluster, object));
    }
    publish();
  }

  @Override
  void change() {
    ModelCluster cluster = fleet.clusters.get(anyCluster());
    String object = pick(OBJECTS);
    JsonNode live = cluster.objects.get(key(object));
    switch (random.nextInt(8)) {
      case 0, 1, 2 -> publish();
      case 3 -> {
        toggleLabel(cluster.name, "p");
        left.add(cluster.name);
      }
      default -> {
        if (live == null) {
          createTheirs(cluster, object);
        } else if (random.nextBoolean()) {
          String next = pick(VALUES);
          say("someone sets %s on %s to %s".formatted(object, cluster.name, next));
          cluster.edit(key(object), edited -> edited.withObjectProperty("data").put("k", next));
        } else {
          say("someone deletes " + object + " on " + cluster.name);
          cluster.delete(key(object));
          if (random.nextBoolean()) {
            createTheirs(cluster, object);
          }
        }
      }
    }
  }

  private void createTheirs(ModelCluster cluster, String object) {
    String theirs = pick(VALUES);
    say("someone creates %s on %s with %s".formatted(object, cluster.name, theirs));
    cluster.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default, creationTimestamp: '2100-01-01T00:00:00Z'}, data: {k: '%s'}}"
            .formatted(object, theirs));
  }

  private void publish() {
    wanted = some(OBJECTS, 2);
    wanted.add(pick(OBJECTS));
    value = pick(VALUES);
    OBJECTS.stream().filter(object -> !wanted.contains(object)).forEach(dropped::add);
    String policies =
        "adoption: %s\ndeletionPolicy: %s\n".formatted(adoption, orphans ? "Orphan" : "Delete");
    say("p has %s with %s; %s".formatted(wanted, value, policies.replace('\n', ' ')));
    fleet.plugin(
        "p", selecting("p") + policies + Yamls.configMaps(value, wanted.toArray(String[]::new)));
  }

  @Override
  void check(Command command) {
    CommandHeader header = command.getHeader();
    if (header.getAction() == Action.Delete) {
      require(
          dropped.contains(header.getObject().getName())
              || (!orphans && left.contains(header.getCluster())),
          "an object is deleted that is wanted or to be orphaned",
          header);
    }
  }

  @Override
  public void wrote(CommandHeader command, JsonNode before, JsonNode after) {
    List<String> object = List.of(command.getCluster(), command.getObject().getName());
    if (before != null && !isOurs(before) && !isLabelled(before)) {
      require(!adoption.equals("Never"), "an object is adopted in spite of Never", command);
      require(
          adoption.equals("Always") || owned.contains(object) || hasSameData(before, after),
          "IfNoDiff changes someone else's object",
          command);
    }
    if (command.getAction() == Action.Release) {
      require(orphans && hasSameData(before, after), "orphaning changes an object", command);
    }
    owned.add(object);
  }

  private static boolean hasSameData(JsonNode before, JsonNode after) {
    return after != null && before.get("data").equals(after.get("data"));
  }

  @Override
  void checkAtRest() {
    boolean failed = false;
    for (ModelCluster cluster : fleet.clusters.values()) {
      failed |= checkAtRest(cluster);
    }
    if (!failed) {
      dropped.removeAll(wanted);
    }
  }

  /** Returns whether the plugin has failed there. */
  private boolean checkAtRest(ModelCluster cluster) {
    Set<String> desired = hasLabel(cluster.name, "p") ? wanted : Set.of();
    boolean refused = false;
    for (String object : desired) {
      JsonNode live = cluster.objects.get(key(object));
      String where = object + " on " + cluster.name;
      require(live != null, "an object is missing", where);
      boolean equal = cluster.value(object).equals(value);
      if (isOurs(live)) {
        require(equal, "an object is not as desired", where);
      } else {
        refused = true;
        require(
            !isLabelled(live)
                && (adoption.equals("Never") || (adoption.equals("IfNoDiff") && !equal)),
            "an object is not adopted",
            where);
      }
    }
    same(
        state(cluster.name, "p"),
        desired.isEmpty() ? null : refused ? InstallationState.Failed : InstallationState.Healthy,
        cluster.name + " has the wrong state");
    // Old objects wait for the new ones to be in place.
    if (!refused) {
      List<String> orphaned = new ArrayList<>();
      for (String object : Sets.difference(new TreeSet<>(OBJECTS), desired)) {
        JsonNode live = cluster.objects.get(key(object));
        owned.remove(List.of(cluster.name, object));
        if (live != null && (isOurs(live) || isLabelled(live))) {
          require(
              orphans && left.contains(cluster.name) && !isOurs(live),
              "an object is left over",
              object + " on " + cluster.name);
          orphaned.add(key(object));
        }
      }
      fleet.invariants().checkUnwanted(cluster.name, orphaned, orphaned);
    }
    return refused;
  }

  private static String key(String object) {
    return "ConfigMap default/" + object;
  }
}
