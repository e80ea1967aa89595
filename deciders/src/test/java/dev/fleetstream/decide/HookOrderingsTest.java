package dev.fleetstream.decide;

import static dev.fleetstream.decide.ChartFleet.MAIN;
import static dev.fleetstream.decide.ChartFleet.helmHook;
import static dev.fleetstream.decide.ChartFleet.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Command;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/**
 * A Helm release from install to removal, with Jobs that end at once, repeated commands and
 * restarts at any step.
 */
class HookOrderingsTest {
  private static final String SPEC =
      "sources: [{helm: {repository: r, chart: c, version: '%s'}}]\nrollout: {}";

  @Test
  void eachHookRunsOnceAndInOrder() {
    for (int seed = 0; seed < 40; seed++) {
      ChartFleet fleet = new ChartFleet(seed);
      Random random = new Random(seed);
      fleet.chart(
          MAIN,
          helmHook(
              "ConfigMap",
              "account",
              "pre-install,pre-upgrade,pre-rollback,pre-delete",
              policy("hook-succeeded")),
          helmHook("Job", "before", "pre-install,pre-upgrade,pre-rollback,pre-delete"),
          helmHook(
              "Job",
              "done-",
              "post-install,post-upgrade,post-rollback,post-delete",
              policy("hook-succeeded")));
      String cause = "seed " + seed;
      String again =
          "Created account, Deleted before, Created before, Deleted account, %s main, Created done-*, Deleted done-*";

      fleet.plugin("p", SPEC.formatted("1"));
      assertThat(run(fleet, random))
          .as(cause)
          .isEqualTo(again.formatted("Created").replace("Deleted before, ", ""));
      fleet.plugin("p", SPEC.formatted("2"));
      assertThat(run(fleet, random)).as(cause).isEqualTo(again.formatted("Configured"));
      fleet.hub.annotate(
          "p",
          WellKnownKeys.UNDO,
          Json.text(fleet.hub.objects.get("FleetPlugin/p"), "/status/rollout/id") + ":1");
      assertThat(run(fleet, random)).as(cause).isEqualTo(again.formatted("Configured"));
      fleet.hub.delete(FleetKind.PLUGIN, "p");
      assertThat(run(fleet, random))
          .as(cause)
          .isEqualTo(again.formatted("Deleted") + ", Deleted before");
      assertThat(fleet.hub.objects).as(cause).doesNotContainKey("FleetPlugin/p");
    }
  }

  private static String run(ChartFleet fleet, Random random) {
    for (int seconds = 0; seconds < 30; ) {
      if (!fleet.advance(1 + random.nextInt(3))) {
        fleet.jump(1_000);
        seconds++;
      }
      List.copyOf(fleet.east.objects.keySet()).stream()
          .filter(key -> key.startsWith("Job") && !fleet.east.objects.get(key).has("status"))
          .forEach(
              job ->
                  fleet.east.edit(
                      job,
                      live ->
                          live.set(
                              "status",
                              Yamls.object("conditions: [{type: Complete, status: 'True'}]"))));
      // The model's watcher would forget a render that it has not delivered.
      if (random.nextInt(60) == 0 && !fleet.east.writes.isEmpty()) {
        fleet.restart();
      } else if (random.nextInt(20) == 0 && !fleet.delivered.isEmpty()) {
        Command last = fleet.delivered.get(fleet.delivered.size() - 1);
        fleet.repeat(fleet.answer(last));
      }
    }
    return String.join(", ", fleet.drain());
  }
}
