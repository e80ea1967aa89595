package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.kube.diff.Merge;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The same events, in any order and with any of them repeated, end in the same objects. */
class AnyOrderTest {
  private static final String THEIRS = "ConfigMap default/theirs";
  private static final String MAPS =
      "target: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {app: a}}}";
  private static final String APPEND =
      "merge: {data: {text: \"${{ object.data.text }}%s\\n\", last: %<s}}";

  private static final List<Consumer<Simulation>> EVENTS =
      List.of(
          fleet ->
              fleet.plugin(
                  "owner",
                  """
              resources:
                - {apiVersion: v1, kind: ConfigMap, metadata: {name: ours, labels: {app: a}}, data: {text: "ours\\n"}}
                - {apiVersion: apps/v1, kind: Deployment, metadata: {name: ours}, spec: {template: {spec: {containers: [{name: main}]}}}}
              """),
          fleet ->
              fleet.plugin(
                  "a", "hooks: [{name: text, " + MAPS + ", " + APPEND.formatted("first") + "}]"),
          fleet ->
              fleet.plugin(
                  "b",
                  "hooks: [{name: text, inheritMetadata: true, "
                      + MAPS
                      + ", "
                      + APPEND.formatted("second")
                      + "}]"),
          fleet ->
              fleet.plugin(
                  "children",
                  "hooks: [{name: child, "
                      + MAPS
                      + ", propagate: {labels: ['*']}, resources: [{apiVersion: v1, kind: Secret, metadata: {name: '${{ object.metadata.name }}'}, type: '${{ object.data.text }}'}]}]"),
          fleet ->
              fleet.plugin(
                  "sidecar",
                  "hooks: [{name: pod, target: {apiVersion: v1, kind: Pod}, merge: {spec: {containers: [{name: side}]}}}]"),
          fleet -> fleet.clusterWith("east", "{}", "inheritedMetadata: {labels: {cost: '42'}}"),
          fleet -> edit(fleet, THEIRS, "{metadata: {labels: {app: a}}}"),
          fleet -> edit(fleet, THEIRS, "{metadata: {labels: {team: db}}}"),
          fleet ->
              edit(
                  fleet,
                  "Deployment default/theirs",
                  "{spec: {template: {spec: {containers: [{name: late}]}}}}"),
          fleet ->
              fleet
                  .clusters
                  .get("east")
                  .edit(
                      THEIRS,
                      live ->
                          live.withObjectProperty("data")
                              .put("text", Json.text(live, "/data/text").replace("old", "new"))));

  private static final Map<String, JsonNode> IN_ORDER = inOrder();

  @Property(tries = 60, seed = "20261226", shrinking = ShrinkingMode.OFF)
  void theObjectsEndTheSame(@ForAll long seed) {
    Random random = new Random(seed);
    Simulation fleet = start(seed);
    ModelCluster east = fleet.clusters.get("east");
    List<Consumer<Simulation>> events = new ArrayList<>(EVENTS);
    random.ints(5, 0, EVENTS.size()).forEach(i -> events.add(EVENTS.get(i)));
    events.add(
        same ->
            same.plugin(
                "between",
                "hooks: [{name: text, " + MAPS + ", " + APPEND.formatted("passing") + "}]"));
    Collections.shuffle(events, random);

    for (Consumer<Simulation> event : events) {
      event.accept(fleet);
      fleet.advance(random.nextInt(60));
      if (random.nextInt(4) == 0) {
        east.watch.removeIf(seen -> seen.getFacts() == null);
        east.list();
      }
      if (random.nextBoolean() && !fleet.delivered.isEmpty()) {
        fleet.deliverAgain(fleet.delivered.get(random.nextInt(fleet.delivered.size())));
      }
      if (random.nextBoolean() && !fleet.reported.isEmpty()) {
        fleet.repeat(fleet.reported.get(random.nextInt(fleet.reported.size())));
      }
      fleet.jump(100);
    }
    fleet.hub.delete(FleetKind.PLUGIN, "between");
    fleet.pass(Duration.ofMinutes(1));

    assertThat(contents(fleet))
        .hasSameSizeAs(IN_ORDER)
        .allSatisfy(
            (name, object) ->
                assertThat(ObjectDiff.between(IN_ORDER.get(name), object)).as(name).isEmpty());
    assertThat(fleet.installations.values())
        .hasSize(5)
        .allMatch(
            status ->
                Set.of(InstallationState.Applied, InstallationState.Healthy)
                    .contains(status.getState()));
  }

  @Test
  void andThatEndIsTheRightOne() {
    assertThat(IN_ORDER.get(THEIRS).get("data"))
        .isEqualTo(Yamls.tree("{text: \"new\\nfirst\\nsecond\\n\", last: second}"));
    assertThat(Json.text(IN_ORDER.get("Secret default/ours"), "/type"))
        .isEqualTo("ours\nfirst\nsecond\n");
    assertThat(IN_ORDER.get("Secret default/theirs").at("/metadata/labels").propertyNames())
        .contains("team", "cost");
    assertThat(IN_ORDER.get("Deployment default/theirs").at("/spec/template/spec/containers"))
        .isEqualTo(Yamls.tree("[{name: main}, {name: late}, {name: side}]"));
  }

  private static Map<String, JsonNode> inOrder() {
    Simulation fleet = start(0);
    EVENTS.forEach(event -> event.accept(fleet));
    fleet.pass(Duration.ofMinutes(1));
    return contents(fleet);
  }

  private static Simulation start(long seed) {
    Simulation fleet = new Simulation(seed);
    ModelCluster east = fleet.cluster("east", "{}");
    east.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: default}, data: {text: \"old\\n\", last: nobody}}");
    east.create(
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: theirs, namespace: default}, spec: {template: {spec: {containers: [{name: main}]}}}}");
    return fleet;
  }

  private static void edit(Simulation fleet, String object, String merge) {
    fleet.clusters.get("east").edit(object, live -> Merge.patch(live, Yamls.object(merge)));
  }

  private static Map<String, JsonNode> contents(Simulation fleet) {
    Map<String, JsonNode> contents = new TreeMap<>();
    fleet
        .clusters
        .get("east")
        .objects
        .forEach((name, object) -> contents.put(name, ObjectDiff.content(object)));
    return contents;
  }
}
