package dev.fleetstream.cli.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.cli.Run;
import dev.fleetstream.eventsource.hub.KeySetup;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.revision.RolloutRecord;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The commands against a hub on which no service runs. */
class BackupAndRestoreTest {
  private static final TestCluster HUB = TestClusters.shared("backed-up").cluster("backed-up");
  private static final ApiClient CLIENT = new ApiClient(Kubeconfig.own(HUB.kubeconfig(), null));

  @TempDir static Path dir;
  private static Path backup;
  private static String key;

  @BeforeAll
  static void backUp() throws Exception {
    backup = dir.resolve("backup");
    run("backup", "--out=" + backup).fails(1, "sealing key is missing");
    HubSetup.installDefinitions(CLIENT);
    KafkaSettings kafka =
        new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
    try (KafkaProducer<String, byte[]> producer =
        kafka.producer(FixedPartitioner.settings(kafka, TopicSetup.ensure(kafka)))) {
      producer.send(new ProducerRecord<>(kafka.name(Topic.STATUS), "key", null)).get();
    }
    assertThatThrownBy(() -> KeySetup.ensure(CLIENT, kafka))
        .hasMessageContaining("no new key is made, as the topics");
    key = Sealing.loadOrCreate(CLIENT).fingerprint();
    HUB.apply(
        """
        ---
        {apiVersion: v1, kind: Namespace, metadata: {name: outside}}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: source
          namespace: outside
          ownerReferences: [{apiVersion: v1, kind: Pod, name: owner, uid: gone}]
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: edge-kubeconfig, namespace: fleetstream}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: fleetstream-gateway, namespace: fleetstream}, stringData: {ca: old}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: unrelated, namespace: fleetstream}}
        ---
        {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: agent-edge, namespace: fleetstream}}
        ---
        {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: fleetstream, namespace: fleetstream}}
        ---
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetCluster
        metadata: {name: edge, annotations: {fleetstream.dev/agent-note: kept}}
        spec: {connection: {agent: true}}
        ---
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetPlugin
        metadata: {name: p}
        spec: {sources: [{configMap: {namespace: outside, name: source}}]}
        """);
    HUB.kubectl(
        "patch",
        "fleetplugin",
        "p",
        "--subresource=status",
        "--type=merge",
        "-p",
        "status: {revision: 7, revisionHash: h, revisions: [], states: {Healthy: 1}, rollout: {phase: Complete, target: 7}}");
    assertThat(run("backup", "--out=" + backup).succeeds().err()).contains("credentials");
  }

  @AfterAll
  static void stop() {
    HUB.stop();
  }

  @Test
  void aRestoreThatFailsCanBeRunAgainAndLaterGivesALostKeyBack() throws IOException {
    HUB.kubectl("delete", "fleetplugins,fleetclusters,secrets,leases", "--all", "-n=fleetstream");
    HUB.kubectl("delete", "configmap", "source", "-n=outside");
    HUB.kubectl("delete", "namespace", "outside", "--wait=false");
    // The services of the new hub have started first.
    Sealing.loadOrCreate(CLIENT);
    HUB.kubectl(
        "create",
        "secret",
        "generic",
        "fleetstream-gateway",
        "-n=fleetstream",
        "--from-literal=ca=new");

    restore(backup).fails(1, "cannot create configmaps outside/source");
    Path finalized =
        Files.writeString(
            dir.resolve("namespace"),
            "{\"apiVersion\": \"v1\", \"kind\": \"Namespace\", \"metadata\": {\"name\": \"outside\"}}");
    HUB.kubectl("replace", "--raw=/api/v1/namespaces/outside/finalize", "-f", finalized.toString());
    restore(backup).succeeds();
    HUB.kubectl("delete", "fleetplugin", "p");
    HUB.kubectl(
        "patch", "configmap", "fleetstream-restore", "-n=fleetstream", "-p", "data: {ended: null}");
    restore(backup).succeeds();

    assertThat(Sealing.load(CLIENT).fingerprint()).isEqualTo(key);
    assertThat(
            HUB.kubectl(
                    "get",
                    "secrets,leases",
                    "-n=fleetstream",
                    "-o=jsonpath={.items[*].metadata.name}")
                .split(" "))
        .containsExactlyInAnyOrder(
            "edge-kubeconfig", "fleetstream-gateway", "fleetstream-keys", "agent-edge");
    assertThat(Json.text(get("secret", "fleetstream", "fleetstream-gateway"), "/data/ca"))
        .isEqualTo("b2xk");
    assertThat(get("configmap", "outside", "source").path("metadata").has("ownerReferences"))
        .isFalse();
    assertThat(get("fleetcluster", null, "edge").toString()).contains("agent-note");
    assertThat(RolloutRecord.statusOf(get("fleetplugin", null, "p")).path("revision").asInt())
        .isEqualTo(7);

    HUB.kubectl("delete", "fleetcluster", "edge");
    HUB.kubectl("delete", "secret", "fleetstream-keys", "-n=fleetstream");
    assertThat(restore(backup).succeeds().out()).contains("the sealing key");
    assertThat(Sealing.load(CLIENT).fingerprint()).isEqualTo(key);
    assertThat(HUB.get("fleetcluster", null, "edge")).isEmpty();
    run("key", "reset").fails(1, "has its sealing key");
  }

  @Test
  void aFileThatIsNoWholeBackupOfThisFormatIsRefused() throws IOException {
    byte[] damaged = Files.readAllBytes(backup);
    damaged[100] ^= 1;

    restore(dir.resolve("absent")).fails(1, "no such file");
    restore(Files.writeString(dir.resolve("text"), "kind: Secret")).fails(1, "was not made by");
    restore(Files.write(dir.resolve("damaged"), damaged)).fails(1, "damaged");
    restore(with("backup.json", "{\"kind\": \"FleetstreamBackup\", \"format\": 2}"))
        .fails(1, "format 2");
    restore(with("data/kafka/../../escaped", "")).fails(1, "no backup has an entry");
    restore(with("hub/more.json", "{\"kind\": \"Pod\", \"metadata\": {\"name\": \"p\"}}"))
        .fails(1, "no backup has an entry");
  }

  @Test
  void aBackupThatFailsLeavesTheLastOneAndNoDraft() throws IOException {
    byte[] before = Files.readAllBytes(backup);

    run("backup", "--out=" + backup, "--data-dir=" + dir)
        .fails(1, "no embedded broker of this hub");
    run("backup", "--out=" + dir).fails(1, "no regular file");
    run("backup", "--out=" + dir.resolve("no/such")).fails(1, "no such file or folder");

    assertThat(backup).hasBinaryContent(before);
    assertThat(dir).isDirectoryNotContaining("glob:**/.fleetstream-backup*");
  }

  /** A copy of the backup with one entry added or replaced. */
  private static Path with(String name, String content) throws IOException {
    Path copy = dir.resolve("edited");
    try (ZipFile original = new ZipFile(backup.toFile());
        ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(copy))) {
      for (ZipEntry entry : original.stream().filter(it -> !it.getName().equals(name)).toList()) {
        zip.putNextEntry(new ZipEntry(entry.getName()));
        original.getInputStream(entry).transferTo(zip);
      }
      zip.putNextEntry(new ZipEntry(name));
      zip.write(content.getBytes(UTF_8));
    }
    return copy;
  }

  private static JsonNode get(String kind, String namespace, String name) {
    return HUB.get(kind, namespace, name).orElseThrow();
  }

  private static Run restore(Path file) {
    return run("restore", "--from=" + file);
  }

  private static Run run(String... arguments) {
    return Run.of(
        "",
        Map.of("HOME", dir.toString()),
        Stream.concat(Stream.of(arguments), Stream.of("--kubeconfig=" + HUB.kubeconfig()))
            .toList());
  }
}
