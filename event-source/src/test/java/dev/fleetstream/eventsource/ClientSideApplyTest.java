package dev.fleetstream.eventsource;

import static dev.fleetstream.eventsource.Fleet.HUB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The real kubectl drops the nulls here. */
class ClientSideApplyTest {
  private static final String SPEC =
      """
      {namespace: null, parameters: {a: null, b: 1},
       resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}],
       patches: [{target: {kind: A}, merge: {spec: {first: null}}}, {target: {kind: A}, merge: {spec: {second: null, k: 1}}},
                 {target: {kind: B}, jsonPatch: [{op: add, path: /a, value: null}]}]}
      """;

  private final String name = "p" + TestBroker.uniquePrefix();
  @AutoClose private final Fleet fleet = new Fleet();
  @TempDir private Path folder;
  private Feed<HubEvent> feed;

  @BeforeAll
  static void definitions() {
    HubSetup.installDefinitions(Fleet.HUB_CLIENT);
  }

  @AfterEach
  void tidy() {
    HUB.kubectl("delete", "fleetplugin,fleetcluster", name, "--ignore-not-found");
  }

  @Test
  void nullsFollowTheManifestThroughEditsByOthers() throws IOException {
    start();
    apply("FleetPlugin", SPEC);
    JsonNode restored = next(spec -> true);
    assertThat(restored.has("namespace")).isFalse();
    assertThat(restored.path("parameters")).isEqualTo(Json.parse("{\"a\": null, \"b\": 1}"));
    assertThat(restored.at("/patches/2/jsonPatch/0/value").isNull()).isTrue();

    // Only kubectl's annotation changes, and the generation stays.
    apply("FleetPlugin", SPEC.replace("first: null", "other: null"));
    next(spec -> spec.at("/patches/0/merge/spec/other").isNull());

    patch("[{op: remove, path: /spec/patches/0}, {op: add, path: /spec/parameters/a, value: 2}]");
    JsonNode edited = next(spec -> spec.path("patches").size() == 2);
    assertThat(edited.at("/parameters/a").intValue()).isEqualTo(2);
    assertThat(edited.at("/patches/0/merge/spec").propertyNames())
        .containsExactlyInAnyOrder("second", "k");

    patch("[{op: replace, path: /spec/patches/0/merge/spec/k, value: 2}]");
    assertThat(
            next(spec -> spec.at("/patches/0/merge/spec/k").asInt(0) == 2)
                .at("/patches/0/merge/spec/second")
                .isNull())
        .isTrue();

    apply(
        "FleetPlugin",
        SPEC.replace("second: null, k: 1", "k: 3").replace("namespace: null, ", ""),
        "--server-side",
        "--force-conflicts",
        "--field-manager=other");
    assertThat(
            next(spec -> spec.path("patches").size() == 3)
                .at("/patches/1/merge/spec")
                .propertyNames())
        .containsExactly("k");

    apply("FleetCluster", "{connection: {hub: true}, plugins: [{name: p, parameters: {a: null}}]}");
    assertThat(next(spec -> spec.has("plugins")).at("/plugins/0/parameters/a").isNull()).isTrue();
  }

  @Test
  void nullsFromBeforeAnUpgradeWaitForTheNextApply() throws IOException, InterruptedException {
    HUB.kubectl("annotate", "crd", "fleetplugins.fleetstream.dev", WellKnownKeys.NULLS_SINCE + "-");
    apply("FleetPlugin", SPEC);
    // The server's times are in whole seconds.
    Thread.sleep(1_000);

    start();
    assertThat(next(spec -> true).path("parameters").has("a")).isFalse();

    apply("FleetPlugin", SPEC.replace("b: 1", "b: 2"));
    assertThat(next(spec -> spec.at("/parameters/b").intValue() == 2).at("/parameters/a").isNull())
        .isTrue();
  }

  private void start() {
    fleet.start("one");
    feed = fleet.hub(key -> key.endsWith(name));
  }

  private JsonNode next(Predicate<JsonNode> condition) {
    return specOf(
        feed.next(
            HubEvent::getChange,
            change -> change.getJson() != null && condition.test(specOf(change))));
  }

  private static JsonNode specOf(HubChange change) {
    return Json.parse(change.getJson()).path("spec");
  }

  private void patch(String operations) {
    HUB.kubectl("patch", "fleetplugin", name, "--type=json", "--patch=" + operations);
  }

  private void apply(String kind, String spec, String... flags) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("spec.yaml"),
            "apiVersion: fleetstream.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec:\n%s"
                .formatted(kind, name, spec.indent(2)));
    HUB.kubectl(
        Stream.concat(Stream.of("apply", "--filename=" + file), Stream.of(flags))
            .toArray(String[]::new));
  }
}
