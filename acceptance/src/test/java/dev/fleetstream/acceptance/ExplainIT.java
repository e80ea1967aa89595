package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import java.net.http.HttpResponse;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ExplainIT {
  private static final String PLUGIN =
      """
      installStrategy: {type: Selector, clusterSelector: {matchLabels: {region: east}}}
      parameters: {mode: slow}
      overrides: [{clusterSelector: {matchLabels: {region: east}}, parameters: {mode: safe}}]
      resources:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: explained}, data: {mode: "${{ params.mode }}"}}
      """;

  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;

  @Test
  void anOutsideEditIsExplainedFromItsAuthorToItsRepairAndSoIsWhatDidNotHappen() throws Exception {
    String start = Instant.now().toString();
    fleet.plugin("explained", PLUGIN);
    fleet.awaitHealthy("explained");
    // The watch of a kind starts after its first object has been written.
    awaitAnswer("history/object?cluster=east&object=cm/explained", "safe");
    east.kubectl(
        "patch",
        "configmap",
        "explained",
        "--field-manager=night-shift",
        "-p",
        "data: {mode: wild}");
    awaitAnswer("explain?cluster=east&object=cm/explained", "The cluster changed it");
    east.kubectl(
        "annotate", "configmap", "explained", "note=\u001b[2J", "--field-manager=backup-tool");
    awaitAnswer("explain?cluster=east&object=cm/explained", "backup-tool", "that others own");

    assertThat(
            fleet
                .run("explain", "--cluster", "east", "cm/explained", "-n", "default")
                .succeeded()
                .out())
        .containsSubsequence(
            "ConfigMap default/explained was changed by night-shift.",
            "/data/mode: \"safe\" -> \"wild\"",
            "The predicate OwnedFields let it through.",
            "belongs on east: the selector matches.",
            "sent a command to apply ConfigMap default/explained: edited on the cluster.",
            "The cluster changed it.",
            "was changed by backup-tool.",
            "Only fields that others own changed",
            "mode = \"safe\", from the plugin's spec.overrides[0], for region=east")
        .doesNotContain("\u001b");
    assertThat(fleet.run("history", "--cluster", "east", "--since", start).succeeded().out())
        .containsSubsequence(
            "(hub)",
            "FleetPlugin explained",
            "Apply -> Created",
            "night-shift",
            "Apply -> Configured",
            "backup-tool");
    assertThat(get("explain?cluster=west&plugin=explained").body())
        .contains("labels do not satisfy region=east");
    fleet
        .run("explain", "--cluster", "east", "--plugin", "explaind")
        .failedSaying("Did you mean explained?");
    fleet.run("audit", "--plugin", "explaind").failedSaying("Did you mean explained?");
    assertThat(get("export?cluster=eats").body()).contains("Did you mean east?");

    fleet.plugin(
        "explained",
        PLUGIN
            + "  - {apiVersion: v1, kind: ConfigMap, metadata: {name: unborn}, data: {k: '${{ params.nope }}'}}");
    awaitAnswer("explain?cluster=east&object=cm/unborn", "nope");

    // Nothing needs to wait for the object's grace.
    fleet.hub.kubectl("delete", "fleetplugin", "explained", "--wait=false");
  }

  @Test
  void anObservedSecretIsRecordedAsDigestsAndCanBeSeenAsItWas() throws Exception {
    String secret = "history/object?cluster=east&object=secret/token&namespace=watched";
    east.kubectl("create", "namespace", "watched");
    east.kubectl(
        "create", "secret", "generic", "token", "-n", "watched", "--from-literal=k=first-canary");
    observe("[{apiVersion: v1, kind: Secret, namespace: watched}]");
    try {
      JsonNode first = awaitAnswer(secret, "Seen");
      east.kubectl(
          "patch",
          "secret",
          "token",
          "-n",
          "watched",
          "--field-manager=rotator",
          "-p",
          "stringData: {k: second-canary}");
      JsonNode second = awaitAnswer(secret, "rotator");

      JsonNode then =
          Json.parse(
              fleet
                  .run(
                      "history",
                      "--cluster",
                      "east",
                      "secret/token",
                      "-n",
                      "watched",
                      "--at",
                      Json.text(first, "/since"),
                      "-o",
                      "json")
                  .succeeded()
                  .out());

      assertThat(then.at("/data/k"))
          .isEqualTo(first.at("/content/data/k"))
          .isNotEqualTo(second.at("/content/data/k"));
      assertThat(
              get("history?cluster=east&object=secret/token&namespace=watched&all=true").body()
                  + first
                  + second)
          .contains("/data/k")
          .doesNotContain("canary", Fleet.base64("first-canary"), Fleet.base64("second-canary"));
      assertThat(get("explain?cluster=east&object=secret/token&namespace=watched").body())
          .contains("only recorded");
    } finally {
      observe("null");
    }
  }

  private void observe(String kinds) {
    fleet.hub.kubectl(
        "patch", "fleetcluster", "east", "--type=merge", "-p", "spec: {observe: " + kinds + "}");
  }

  private JsonNode awaitAnswer(String route, String... words) throws Exception {
    eventually().untilAsserted(() -> assertThat(get(route).body()).contains(words));
    return Json.parse(get(route).body());
  }

  private HttpResponse<String> get(String route) throws Exception {
    return fleet.up.get("/api/v1/" + route);
  }
}
