package dev.fleetstream.eventsource;

import static dev.fleetstream.eventsource.Fleet.HUB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.TestBroker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

class HubWatchingTest {
  private static final String SECRET =
      "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: canary}}";

  private static Fleet fleet;

  private final String name = "p" + TestBroker.uniquePrefix();
  private final Feed<HubEvent> feed = fleet.hub(("FleetPlugin/" + name)::equals);

  @BeforeAll
  static void start() {
    fleet = new Fleet();
    fleet.start("one");
    fleet.hub("FleetPlugin"::equals).next(HubEvent::getListed);
  }

  @AfterAll
  static void stop() {
    fleet.close();
  }

  private static String map(String name) {
    return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}";
  }

  private static String gzip(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return Fleet.base64(bytes.toByteArray());
  }

  private String plugin(String spec) {
    return "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetPlugin, metadata: {name: %s}, spec: {%s}}"
        .formatted(name, spec);
  }

  private String sourced(String kind) {
    return "sources: [{%s: {namespace: default, name: %s}}]".formatted(kind, name);
  }

  private void source(String kind, String rest) {
    HUB.apply(
        "{apiVersion: v1, kind: %s, metadata: {namespace: default, name: %s}, %s}"
            .formatted(kind, name, rest));
  }

  /** From the chunks that came before the change. */
  private List<ObjectNode> objects(HubChange change) {
    assertThat(change.getContentError()).isNull();
    Map<String, String> chunks = new HashMap<>();
    feed.all(HubEvent::getChunk)
        .forEach(chunk -> chunks.put(Sha256.of(chunk.getObjects()), chunk.getObjects()));
    return change.getContent().stream()
        .flatMap(part -> Json.parse(chunks.get(part.getHash())).valueStream())
        .map(ObjectNode.class::cast)
        .toList();
  }

  private List<String> names(HubChange change) {
    return objects(change).stream().map(object -> Json.text(object, "/metadata/name")).toList();
  }

  private HubChange next() {
    return feed.next(HubEvent::getChange);
  }

  private void nextFails(String words) {
    HubChange change = next();
    assertThat(change.getContentError()).contains(words);
    assertThat(change.getContent()).isNull();
  }

  private void assertNoCanary() {
    assertThat(feed.all(HubEvent::toString).toString()).doesNotContain("canary", "Y2FuYXJ5");
  }

  @Test
  void contentComesInOrderAndInChunksThatAStatusChangeDoesNotRepeat() throws IOException {
    String many =
        IntStream.range(0, 150).mapToObj(i -> map("m" + i)).collect(Collectors.joining("\n---\n"));
    source(
        "ConfigMap",
        "data: {c: '%s'}, binaryData: {b: '%s', a: '%s'}"
            .formatted(map("last"), gzip(many), Fleet.base64(map("first").getBytes(UTF_8))));
    HUB.apply(plugin("resources: [" + map("inline") + "], " + sourced("configMap")));

    HubChange change = next();
    assertThat(names(change))
        .hasSize(153)
        .startsWith("inline", "first", "m0")
        .endsWith("m149", "last");
    assertThat(change.getContent())
        .extracting(ContentPart::getTemplate)
        .containsExactly(true, false, false, false, false);
    assertThat(change.getJson()).doesNotContain("inline", "managedFields");
    assertThat(change.getChangedBy()).isEqualTo("kubectl");

    HUB.kubectl(
        "patch",
        "fleetplugin",
        name,
        "--subresource=status",
        "--type=merge",
        "--patch={\"status\":{\"revision\":7}}");
    HubChange status = feed.next(event -> event).getChange();
    assertThat(status.getJson()).contains("\"revision\":7");
    assertThat(status.getContent()).isEqualTo(change.getContent());
  }

  @Test
  void aSourceThatComesChangesBreaksAndGoesRepublishesItsPlugin() throws IOException {
    HUB.apply(plugin(sourced("configMap")));
    nextFails("does not exist");

    source("ConfigMap", "data: {a: '" + map("one") + "'}");
    assertThat(names(next())).containsExactly("one");
    HUB.kubectl(
        "patch",
        "--namespace=default",
        "configmap",
        name,
        "--field-manager=editor",
        "--patch={\"data\":{\"a\":\"" + map("two") + "\"}}");
    HubChange edited = next();
    assertThat(names(edited)).containsExactly("two");
    assertThat(edited.getChangedBy()).isEqualTo("editor");
    assertThat(edited.getSourceVersions())
        .containsEntry(
            "ConfigMap/default/" + name,
            Json.text(
                HUB.get("configmap", "default", name).orElseThrow(), "/metadata/resourceVersion"));

    source("ConfigMap", "data: {a: '# nothing'}");
    nextFails("holds no objects");
    source("ConfigMap", "data: {a: 'a: ['}");
    nextFails("key a");
    source("ConfigMap", "binaryData: {b: '" + gzip(" ".repeat(Limits.PLUGIN_BYTES + 1)) + "'}");
    nextFails("32 MiB");
    String half = gzip(map("a") + " ".repeat(Limits.PLUGIN_BYTES / 2));
    source("ConfigMap", "binaryData: {b: '%s', c: '%s'}".formatted(half, half));
    nextFails("32 MiB after decompression");
    source("ConfigMap", "binaryData: {b: '" + gzip("- {}\n".repeat(2_000_000)) + "'}");
    nextFails("250000 keys and values");
    HUB.kubectl("delete", "--namespace=default", "configmap", name);
    assertThat(next().getSourceVersions()).containsEntry("ConfigMap/default/" + name, "");
  }

  @Test
  void secretValuesTravelSealedWhereverAPluginHoldsThem(@TempDir Path directory)
      throws IOException {
    source(
        "Secret",
        "type: %s, data: {a.gz: '%s'}"
            .formatted(WellKnownKeys.MANIFESTS_SECRET_TYPE, gzip(SECRET)));
    String patch = "patches: [{target: {kind: Secret}, merge: {stringData: {b: canary}}}]";
    Path file =
        Files.writeString(
            directory.resolve("plugin.yaml"),
            "---\n" + plugin("resources: [" + SECRET + "], " + patch + ", " + sourced("secret")));
    // Client-side apply copies the whole manifest into an annotation.
    HUB.kubectl("apply", "--filename=" + file);

    HubChange change = next();
    Sealing sealing = Sealing.load(Fleet.HUB_CLIENT);
    assertThat(objects(change))
        .hasSize(2)
        .allMatch(secret -> sealing.open(secret).clearValues().contains("canary"));
    assertThat(change.getJson()).contains("{{sealed:");

    source(
        "Secret",
        "type: %s, stringData: {b: 'a: [canary'}".formatted(WellKnownKeys.MANIFESTS_SECRET_TYPE));
    nextFails("key b");
    HUB.apply(plugin(patch.replace("kind: Secret", "name: db") + ", " + sourced("secret")));
    feed.next(HubEvent::getChange, refused -> refused.getContentError().contains("target.kind"));
    assertNoCanary();
  }

  @Test
  void aSourceThatCannotBeReadIsReportedAndTriedAgain() {
    HUB.kubectl("create", "serviceaccount", name, "--namespace=default");
    grant(
        "start", "get,list,watch", "customresourcedefinitions,secrets,fleetclusters,fleetplugins");
    grant("notice", "list,watch", "configmaps");
    String token = HUB.kubectl("create", "token", name, "--namespace=default").strip();
    source("ConfigMap", "data: {a: '" + map("one") + "'}");
    HUB.apply(plugin(sourced("configMap")));
    try (Fleet narrow = new Fleet()) {
      narrow.start(
          "one", new ApiClient(Kubeconfig.untrusted("it", Fleet.withToken(HUB, token), Set.of())));
      Feed<HubEvent> changes = narrow.hub(("FleetPlugin/" + name)::equals);
      assertThat(changes.next(HubEvent::getChange).getContentError()).contains("forbidden");

      grant("read", "get", "configmaps");

      assertThat(changes.next(HubEvent::getChange).getContent()).hasSize(1);
    }
  }

  private void grant(String role, String verbs, String resources) {
    HUB.kubectl("create", "clusterrole", role, "--verb=" + verbs, "--resource=" + resources);
    HUB.kubectl(
        "create",
        "clusterrolebinding",
        role,
        "--clusterrole=" + role,
        "--serviceaccount=default:" + name);
  }

  @Test
  void anOrdinarySecretCannotBeASource() {
    source("Secret", "stringData: {a: '" + map("canary") + "'}");
    HUB.apply(plugin(sourced("secret")));

    nextFails(WellKnownKeys.MANIFESTS_SECRET_TYPE);
    assertNoCanary();
  }

  @Test
  void aDeletionSaysWhetherTheDefinitionWentToo() {
    HUB.apply(plugin("resources: [" + map("a") + "]"));
    String definition = next().getDefinitionUid();
    HUB.kubectl("delete", "fleetplugin", name);
    HubChange onPurpose = next();
    assertThat(onPurpose.getJson()).isNull();
    assertThat(onPurpose.getDefinitionDeleted()).isFalse();

    HUB.apply(plugin("resources: [" + map("a") + "]"));
    next();
    try {
      HUB.kubectl("delete", "crd", FleetKind.PLUGIN.definitionName());
      assertThat(
              feed.next(HubEvent::getChange, change -> change.getJson() == null)
                  .getDefinitionDeleted())
          .isTrue();
    } finally {
      HubSetup.installDefinitions(Fleet.HUB_CLIENT);
    }

    HUB.apply(plugin("resources: [" + map("a") + "]"));
    assertThat(next().getDefinitionUid()).isNotEmpty().isNotEqualTo(definition);
  }
}
