package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestGitServer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** When old objects go, and when they do not. */
class PruningIT {
  private static final String APPROVAL =
      "rollout: {waves: [{name: all, clusterSelector: {}, approval: true}]}\n";

  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;
  private final Instant start = Instant.now();

  @SideBySide
  @Test
  void aGeneratedConfigMapGoesOnceItsDeploymentHasRolledOut() {
    Function<String, Map<String, String>> mode =
        value ->
            Map.of(
                "kustomization.yaml",
                "resources: [deployment.yaml]\nconfigMapGenerator: [{name: conf, literals: [MODE=%s]}]"
                    .formatted(value));
    Function<String, Map<String, String>> image =
        tag ->
            Map.of(
                "deployment.yaml",
                """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: hashed}
    spec:
      selector: {matchLabels: {app: hashed}}
      template:
        metadata: {labels: {app: hashed}}
        spec: {containers: [{name: main, image: "registry.invalid/app:%s", envFrom: [{configMapRef: {name: conf}}]}]}
    """
                    .formatted(tag));
    try (TestGitServer git = new TestGitServer();
        Addon addon = new Addon(fleet, "hashed")) {
      git.commit(both(mode.apply("one"), image.apply("1")));
      fromGit(addon, git, ".", "1s", "").healthy();
      String old =
          Fleet.field(
              east,
              "deployment",
              "default",
              "hashed",
              "/spec/template/spec/containers/0/envFrom/0/configMapRef/name");

      git.commit(both(mode.apply("two"), image.apply("broken")));
      addon.is("Applied", "will not be pruned until Deployment default/hashed has rolled out");
      assertThat(east.get("configmap", "default", old)).isPresent();

      git.commit(image.apply("2"));
      eventually().until(() -> east.get("configmap", "default", old).isEmpty());
    }
  }

  @SideBySide
  @Test
  void aRenamedServiceGetsTheAddressOfTheOldOneUnlessItIsInvalid() throws InterruptedException {
    try (Addon addon = Addon.installed(fleet, "41-renamed-service")) {
      String renamed = Addon.input("41-renamed-service").replace("dns-old", "dns-new");

      addon.text(renamed.replace("port: 53", "port: 70000")).is("Failed", "70000");
      Fleet.pause(7);
      assertThat(east.get("service", "default", "dns-old")).isPresent();

      addon.text(renamed).healthy();
      assertThat(Fleet.field(east, "service", "default", "dns-new", "/spec/clusterIP"))
          .isEqualTo("10.96.0.53");
    }
  }

  @SideBySide
  @Test
  void anUpgradeThatIsAppliedWithThatOfItsDependencyWaitsForIt() {
    String specs =
        Addon.input("46-upgrade-order")
            .replace("clusterSelector: {}", "clusterSelector: {matchLabels: {region: east}}")
            .replace("{name: app}", "{name: ordered-app}")
            .replace("{name: db}", "{name: ordered-db}")
            .replace("[db]", "[ordered-db]");
    try (Addon db = new Addon(fleet, "ordered-db");
        Addon app = new Addon(fleet, "ordered-app")) {
      fleet.hub.apply(specs);
      app.healthy();

      fleet.hub.apply(specs.replace("app:1", "app:2").replace("db:1", "db:broken"));
      db.is("Applied");
      app.is("Waiting", "not Healthy here yet");
      assertThat(Fleet.field(east, "pod", "default", "ordered-app", "/spec/containers/0/image"))
          .endsWith(":1");

      fleet.hub.apply(specs.replace("app:1", "app:2").replace("db:1", "db:2"));
      eventually()
          .until(
              () ->
                  Fleet.field(east, "pod", "default", "ordered-app", "/spec/containers/0/image")
                      .endsWith(":2"));
    }
  }

  @SideBySide
  @Test
  void oneCommitUpgradesADependencyFirstThoughItsPollIsAnHourAway() {
    BiFunction<String, String, Map<String, String>> map =
        (name, value) -> Map.of(name + "/map.yaml", map("commit-" + name, value));
    try (TestGitServer git = new TestGitServer();
        Addon db = new Addon(fleet, "commit-db");
        Addon app = new Addon(fleet, "commit-app")) {
      git.commit(both(map.apply("db", "1"), map.apply("app", "1")));
      fromGit(db, git, "db", "1h", "");
      fromGit(app, git, "app", "1s", "dependsOn: [commit-db]").healthy();

      git.commit(both(map.apply("db", "2"), map.apply("app", "2")));

      eventually()
          .untilAsserted(
              () ->
                  assertThat(changed("commit-"))
                      .containsExactly(
                          "configmaps/commit-db",
                          "configmaps/commit-app",
                          "configmaps/commit-db",
                          "configmaps/commit-app"));
    }
  }

  @SideBySide
  @Test
  void aPluginThatIsRenamedKeepsItsObjectsWhileItsWaveAwaitsApproval() {
    try (Addon before = new Addon(fleet, "renamed-before");
        Addon after = new Addon(fleet, "renamed-after")) {
      before.text(map("renamed-kept", "1") + map("renamed-dropped", "1")).spec("").healthy();
      String uid = uid("renamed-kept");

      after.text(map("renamed-kept", "1")).spec(APPROVAL);
      fleet.hub.kubectl("delete", "fleetplugin", before.name(), "--wait=false");
      before.is("Waiting", "renamed-after has come");
      fleet.run("approve", after.name(), "--wave", "all").succeeded();

      eventually().until(() -> uid("renamed-dropped").equals("absent"));
      assertThat(uid("renamed-kept")).isEqualTo(uid);
    }
  }

  @SideBySide
  @Test
  void twoPluginsAreSwappedThoughTheRepositoryIsSlow() {
    try (TestGitServer git = new TestGitServer();
        Addon before = new Addon(fleet, "swapped-before");
        Addon after = new Addon(fleet, "swapped-after")) {
      git.commit(Map.of("map.yaml", map("swapped", "1")));
      fromGit(before, git, ".", "1h", "").healthy();
      String uid = uid("swapped");
      git.slowDown(Duration.ofSeconds(4));

      fromGit(after, git, ".", "1h", "");
      before.remove();

      after.healthy();
      assertThat(uid("swapped")).isEqualTo(uid);
    }
  }

  @SideBySide
  @Test
  void aRevisionThatKeepsOneObjectOfFiftyIsHeldUntilThatVeryHoldIsApproved() {
    try (Addon addon = new Addon(fleet, "fifty")) {
      assertThatThrownBy(() -> addon.spec("maxPrune: half"))
          .hasMessageContaining("maxPrune must be");
      addon
          .text(IntStream.range(0, 50).mapToObj(i -> map("fifty-" + i, "1")).collect(joining()))
          .spec("")
          .healthy();

      addon.text(map("fifty-0", "1")).is("Held", "49 of the plugin's 50");
      String id =
          eventually()
              .until(
                  () ->
                      Fleet.field(
                          fleet.hub, "fleetplugin", null, "fifty", "/status/heldRemovals/id"),
                  found -> !found.isEmpty());
      fleet.run("approve", "fifty", "--removals", "--id", "1").failedSaying("has the id " + id);
      assertThat(changed("fifty-")).hasSize(50);

      fleet.run("approve", "fifty", "--removals", "--id", id).succeeded();
      eventually().until(() -> changed("fifty-").size() == 99);
    }
  }

  @SideBySide
  @Test
  void aTypoInTheSelectorOfAPluginWithOneClusterIsHeld() {
    try (Addon addon = new Addon(fleet, "lone")) {
      addon.text(map("lone", "1")).spec("").healthy();

      fleet.hub.kubectl(
          "patch",
          "fleetplugin",
          "lone",
          "--type=merge",
          "-p",
          "{\"spec\": {\"installStrategy\": {\"clusterSelector\": {\"matchLabels\": {\"region\": \"eats\"}}}}}");
      addon.is("Held", "off all of its clusters");
      addon.spec("").healthy();

      assertThat(changed("lone")).hasSize(1);
    }
  }

  private Addon fromGit(Addon addon, TestGitServer git, String path, String interval, String more) {
    fleet.plugin(
        addon.name(),
        Addon.ON_EAST
            + "sources: [{git: {url: '%s', ref: main, path: '%s', interval: %s}}]\n%s"
                .formatted(git.url(), path, interval, more));
    return addon;
  }

  private List<String> changed(String prefix) {
    return Fleet.changedSince(east, start).stream()
        .filter(object -> object.startsWith("configmaps/" + prefix))
        .toList();
  }

  private String uid(String configMap) {
    return Fleet.field(east, "configmap", "default", configMap, "/metadata/uid");
  }

  private static String map(String name, String value) {
    return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: '%s'}}\n"
        .formatted(name, value);
  }

  private static Map<String, String> both(Map<String, String> files, Map<String, String> more) {
    Map<String, String> all = new HashMap<>(files);
    all.putAll(more);
    return all;
  }
}
