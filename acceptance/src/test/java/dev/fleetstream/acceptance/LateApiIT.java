package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.TestCluster;
import org.junit.jupiter.api.Test;

class LateApiIT {
  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;

  @Test
  void objectsAndHooksFollowAnApiThatComesGoesAndComesAgain() {
    String onEast =
        "installStrategy: {type: Selector, clusterSelector: {matchLabels: {region: east}}}\n";
    Fleet.example(fleet.hub, "optional-api/plugin.yaml");
    fleet.plugin(
        "required",
        onEast
            + "resources: [{apiVersion: monitoring.example.com/v1, kind: Monitor, metadata: {name: required}}]");
    fleet.plugin(
        "tuner",
        onEast
            + "hooks: [{name: h, target: {apiVersion: monitoring.example.com/v1, kind: Monitor}, merge: {spec: {tuned: 'yes'}}}]");

    for (int round = 0; round < 2; round++) {
      fleet.awaitState("east", "required", "Waiting", "monitoring.example.com/v1/Monitor");
      fleet.awaitState("east", "tuner", "Waiting", "monitoring.example.com/v1/Monitor");
      fleet.awaitHealthy("profiler");

      Fleet.example(east, "optional-api/crd.yaml");
      eventually()
          .until(() -> field(east, "monitor", "profiler", "profiler", "/spec/tuned").equals("yes"));
      east.apply(
          "{apiVersion: monitoring.example.com/v1, kind: Monitor, metadata: {name: theirs}}");
      east.kubectl(
          "patch",
          "monitor",
          "-n",
          "profiler",
          "profiler",
          "--type=merge",
          "-p",
          "spec: {port: edited}");
      eventually()
          .until(
              () -> field(east, "monitor", "profiler", "profiler", "/spec/port").equals("metrics"));
      eventually()
          .until(() -> field(east, "monitor", "default", "theirs", "/spec/tuned").equals("yes"));
      fleet.awaitHealthy("required");
      if (round == 0) {
        east.kubectl("delete", "crd", "monitors.monitoring.example.com");
      }
    }

    assertThat(watchesOfMonitors()).isEqualTo(2);
    fleet.remove("profiler", "required", "tuner");
    eventually().until(() -> watchesOfMonitors() == 0);
  }

  /** The server counts its open watches. */
  private int watchesOfMonitors() {
    return east.kubectl("get", "--raw", "/metrics")
        .lines()
        .filter(
            line ->
                line.startsWith("apiserver_longrunning_requests")
                    && line.contains("resource=\"monitors\"")
                    && line.contains("WATCH"))
        .mapToInt(line -> Integer.parseInt(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }
}
