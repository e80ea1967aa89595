package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.TestChartRepository;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One installation has its key rotated, and moves from hub to hub. Its member is never written to
 * for that.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@ExtendWith(UntilAFailure.class)
@OwnServers
class BackupIT {

  private static final String EVERYWHERE = "installStrategy: {type: Selector, clusterSelector: {}}";

  private final Path folder = Product.SCRATCH.resolve("backups");
  private final Path backup = folder.resolve("fleet.backup");
  private final String port = Product.freePort();
  private final TestChartRepository charts = new TestChartRepository();
  private final List<TestCluster> hubs = new ArrayList<>();
  private TestCluster member;
  private TestCluster hub;
  private Daemon up;

  @BeforeAll
  void install() throws IOException {
    member = cluster("moved");
    moveTo("first-hub");
    Path chart = Files.createDirectories(folder.resolve("db/templates")).getParent();
    Files.writeString(chart.resolve("Chart.yaml"), "{apiVersion: v2, name: db, version: 1.0.0}");
    Files.writeString(
        chart.resolve("templates/all.yaml"),
        """
        apiVersion: v1
        kind: Secret
        metadata: {name: db}
        stringData: {password: "{{ randAlphaNum 20 }}", token: "{{ .Values.token }}"}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: db-hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
        """);
    charts.publish(chart, "1.0.0");
    start("first");
    hub.apply(
        """
        ---
        {apiVersion: v1, kind: Namespace, metadata: {name: elsewhere}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: member, namespace: elsewhere}, data: {value: %s}}
        ---
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetCluster
        metadata: {name: member}
        spec: {connection: {kubeconfigSecret: {namespace: elsewhere, name: member}}}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: api, namespace: fleetstream, labels: {fleetstream.dev/shareable: "true"}}
        stringData: {token: first-token}
        """
            .formatted(Fleet.base64(member.kubeconfigText())));
    plugin(
        "db",
        "sources: [{helm: {repository: '%s', chart: db, version: 1.0.0, valuesFrom: [{path: token, secret: api, key: token}]}}]"
            .formatted(charts.url()));
    run(
        "plugin",
        "apply",
        "files",
        "--all-clusters",
        "-f",
        Product.file("login.yaml", "---\n" + secret("files", "1")));
    for (String name : List.of("undone", "gated")) {
      plugin(name, "resources: [" + secret(name, "1") + "]");
    }
    await("undone", "1", "Complete");
    await("gated", "1", "Complete");
    awaitHealthy("db", "files", "undone", "gated");
    plugin("undone", "resources: [" + secret("undone", "2") + "]");
    plugin(
        "gated",
        "resources: ["
            + secret("gated", "2")
            + "], rollout: {waves: [{name: prod, clusterSelector: {}, approval: true}]}");
    eventually().until(() -> value("undone").equals(Fleet.base64("2")));
    run("rollout", "undo", "undone");
    eventually().until(() -> value("undone").equals(Fleet.base64("1")));
    awaitAsBefore();
  }

  @AfterAll
  void stop() {
    up.kill();
    charts.close();
    member.stop();
    hubs.forEach(TestCluster::stop);
  }

  @Test
  @Order(1)
  void afterARotationNewValuesHaveTheNewKeyAndNothingIsWritten() throws Exception {
    Map<String, String> before = versions();
    JsonNode oldKey = hub.get("secret", "fleetstream", "fleetstream-keys").orElseThrow();

    assertThat(run("key", "rotate")).contains("key 2");
    plugin("later", "resources: [" + secret("later", "new") + "]");

    // The applier has met a key that it did not start with.
    eventually().until(() -> value("later").equals(Fleet.base64("new")));
    assertThat(versions()).containsAllEntriesOf(before);
    assertThat(keptValues("later")).isNotEmpty().allMatch(token -> !opens(oldKey, token));
    assertThat(keptValues("gated")).isNotEmpty().allMatch(token -> opens(oldKey, token));
  }

  @Test
  @Order(2)
  void aBackupIsMadeWhileCommandsRunAndIsRefusedWhereItWouldDoHarm() throws Exception {
    plugin("busy", maps());
    run("backup", "--out", backup.toString(), "--data-dir", folder.resolve("first").toString());
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(backup)))
        .isEqualTo("rw-------");
    awaitHealthy("busy");
    plugin("later", "resources: [" + secret("later", "newer") + "]");
    eventually().until(() -> value("later").equals(Fleet.base64("newer")));

    restore(backup).failedSaying("has an installation already");
    moveTo("second-hub");
    byte[] bytes = Files.readAllBytes(backup);
    restore(Files.write(folder.resolve("cut"), Arrays.copyOf(bytes, bytes.length - 100)))
        .failedSaying("cut short");
    restore(backup).failedSaying("still runs on the old hub");
    assertThat(hub.get("namespace", null, "fleetstream")).isEmpty();
    assertThat(folder.resolve("second")).doesNotExist();
  }

  @Test
  @Order(3)
  void theFirstStartAfterARestoreWritesNothingAndHasTheHistory() throws Exception {
    up.stop();
    Map<String, String> before = versions();

    restore(backup).succeeded();
    assertThat(restore(backup).succeeded().out()).contains("nothing was written");
    start("second");

    awaitAsBefore();
    awaitHealthy("busy");
    eventually()
        .untilAsserted(
            () ->
                assertThat(up.state("member", "later"))
                    .startsWith("Held")
                    .contains("restored from a backup"));
    plugin("later", "resources: [" + secret("later", "newer") + "]");
    awaitHealthy("later");
    assertThat(versions()).isEqualTo(before);
    assertThat(run("history", "--cluster", "member", "secret/undone", "-n", "default"))
        .contains("reated");
    assertThat(run("audit", "verify")).contains("intact");
    run("replay", "--verify");
  }

  @Test
  @Order(4)
  void aRestoreWithKubectlNeedsTheKeyAndThenTakesAnyOrder() throws Exception {
    up.stop();
    Map<String, String> before = versions();
    String key = export("secret/fleetstream-keys", "--namespace=fleetstream");
    String resources = export("fleetplugins,fleetclusters");
    String kubeconfig = export("secret/member", "--namespace=elsewhere");
    String rest =
        export(
            "secrets",
            "--namespace=fleetstream",
            "--field-selector=metadata.name!=fleetstream-keys");
    String definitions = export("customresourcedefinitions");
    assertThat(rest).contains("shard-of").doesNotContain("ownerReferences");
    moveTo("third-hub");
    hub.kubectl("create", "namespace", "fleetstream");
    hub.kubectl("create", "namespace", "elsewhere");
    create(definitions);
    hub.kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all");
    create(resources);

    Product.run(
            environment(),
            "up",
            "--port",
            port,
            "--data-dir",
            folder.resolve("third").toString(),
            "--partitions=1")
        .failedSaying("fleetstream-keys", "no new key is made", "fleetstream key reset");
    create(key);
    start("third");
    create(kubeconfig);
    eventually().untilAsserted(() -> assertThat(up.state("member", "undone")).startsWith("Held"));
    create(rest);
    awaitAsBefore();
    awaitHealthy("busy", "later");
    assertThat(versions()).isEqualTo(before);
    run("rollout", "undo", "later", "--to=1");
    eventually().until(() -> value("later").equals(Fleet.base64("new")));
    hub.kubectl("delete", "fleetplugin", "files");
    eventually()
        .until(() -> !hub.kubectl("get", "secrets", "-n", "fleetstream").contains("files-"));
  }

  @Test
  @Order(5)
  void withoutTheLostKeyGeneratedValuesComeFromTheClusterAndNothingUndoneGoesOut() {
    String password = password();
    hub.kubectl("delete", "secret", "-n", "fleetstream", "fleetstream-keys");
    assertThat(Product.run(environment(), "doctor").out()).contains("is missing", "key reset");

    assertThat(run("key", "reset")).contains("paused undone");
    eventually().until(() -> !up.process.isAlive());
    start("third");

    eventually().untilAsserted(() -> assertThat(up.state("member", "undone")).startsWith("Paused"));
    eventually()
        .until(
            () ->
                hub.kubectl("get", "secrets", "-n", "fleetstream")
                        .lines()
                        .filter(line -> line.startsWith("release-"))
                        .count()
                    == 2);
    awaitHealthy("db");
    member.kubectl("delete", "secret", "db");
    eventually().until(() -> password().equals(password));
    assertThat(value("undone")).isEqualTo(Fleet.base64("1"));
  }

  private void moveTo(String name) {
    hub = cluster(name);
    hubs.add(hub);
  }

  private void awaitAsBefore() {
    awaitHealthy("db", "files", "undone");
    await("db", "1", "Complete");
    await("undone", "2", "RolledBack");
    await("gated", "2", "AwaitingApproval");
    eventually()
        .untilAsserted(() -> assertThat(up.state("member", "gated")).contains("--wave prod"));
  }

  private void awaitHealthy(String... plugins) {
    for (String plugin : plugins) {
      // The status topic may have come from the backup, and the hub's status has not.
      eventually()
          .untilAsserted(
              () ->
                  assertThat(status(plugin, "healthy"))
                      .as(up.state("member", plugin))
                      .isEqualTo("1/1"));
    }
  }

  private void await(String plugin, String revision, String phase) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(List.of(status(plugin, "revision"), status(plugin, "rollout/phase")))
                    .containsExactly(revision, phase));
  }

  private String status(String plugin, String field) {
    return Fleet.field(hub, "fleetplugin", null, plugin, "/status/" + field);
  }

  private String value(String secret) {
    return Fleet.field(member, "secret", "default", secret, "/data/k");
  }

  private String password() {
    return Fleet.field(member, "secret", "default", "db", "/data/password");
  }

  private Map<String, String> versions() {
    return Json.parse(member.kubectl("get", "secrets,configmaps", "-n", "default", "-o", "json"))
        .path("items")
        .valueStream()
        .collect(
            Collectors.toMap(
                item -> Json.text(item, "/kind") + " " + Json.text(item, "/metadata/name"),
                item -> Json.text(item, "/metadata/resourceVersion")));
  }

  /** The sealed values in a plugin's kept revisions. */
  private List<String> keptValues(String plugin) throws IOException {
    List<String> tokens = new ArrayList<>();
    for (JsonNode secret :
        Json.parse(hub.kubectl("get", "secrets", "-n", "fleetstream", "-o", "json"))
            .path("items")) {
      if (secret
          .at("/metadata/annotations")
          .path(WellKnownKeys.PLUGINS)
          .asString("")
          .equals(plugin)) {
        try (DataFileStream<Object> records =
            new DataFileStream<>(
                new ByteArrayInputStream(secret.at("/data/avro").binaryValue()),
                new GenericDatumReader<>())) {
          records.forEach(record -> tokens.addAll(Sealing.tokensIn(record.toString())));
        }
      }
    }
    return tokens;
  }

  private static boolean opens(JsonNode key, String token) {
    try {
      Sealing.of(key)
          .open(
              Json.parseObject(
                  "{\"apiVersion\": \"v1\", \"kind\": \"Secret\", \"stringData\": {\"k\": \""
                      + token
                      + "\"}}"));
      return true;
    } catch (FleetstreamException anotherKey) {
      return false;
    }
  }

  private String export(String... what) {
    return hub.kubectl(
        Stream.concat(Stream.of("get", "--output=yaml"), Stream.of(what)).toArray(String[]::new));
  }

  /** What the event source has made meanwhile stays, as with Velero. */
  private void create(String objects) {
    for (ObjectNode object : ManifestReader.read("the export", objects.getBytes(UTF_8))) {
      try {
        hub.kubectl(
            "create", "--validate=false", "-f", Product.file("object.json", Json.write(object)));
      } catch (IllegalStateException refused) {
        assertThat(refused).hasMessageContaining("AlreadyExists");
      }
    }
  }

  private Product.Run restore(Path file) {
    return Product.run(
        environment(),
        "restore",
        "--from",
        file.toString(),
        "--data-dir",
        folder.resolve("second").toString());
  }

  private void start(String data) {
    up =
        Daemon.start(
            environment(),
            port,
            "up",
            "--data-dir",
            folder.resolve(data).toString(),
            "--partitions=1");
    up.awaitReady();
  }

  private Map<String, String> environment() {
    return Map.of(
        "KUBECONFIG",
        hub.kubeconfig() + File.pathSeparator + hubs.get(0).kubeconfig(),
        "FLEETSTREAM_SERVER",
        "http://127.0.0.1:" + port);
  }

  private String run(String... arguments) {
    return Product.run(environment(), arguments).succeeded().out();
  }

  private void plugin(String name, String spec) {
    hub.apply(
        "---\n{apiVersion: fleetstream.dev/v1alpha1, kind: FleetPlugin, metadata: {name: %s}, spec: {%s, %s}}"
            .formatted(name, EVERYWHERE, spec));
  }

  private static String secret(String name, String value) {
    return "{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {k: '%s'}}"
        .formatted(name, value);
  }

  private static String maps() {
    return IntStream.range(0, 150)
        .mapToObj(
            i ->
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: busy-%s}, data: {k: v}}"
                    .formatted(i))
        .collect(Collectors.joining(", ", "resources: [", "]"));
  }

  private static TestCluster cluster(String name) {
    return TestClusters.shared(name).cluster(name);
  }
}
