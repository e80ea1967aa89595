package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.kafka.KafkaSettings;
import dev.fleetstream.testkit.TestBroker;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** One process a service, on a broker that has none of the data with which "up" ran. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SeparateServicesIT {
  private static final String CANARY = "canary-3f9a1c7e5b";

  private final Fleet fleet = Fleet.shared();
  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
  private final List<Daemon> services = new ArrayList<>();
  private final Account applier = new Account(fleet.hub, "applier");
  private String versionUnderUp;

  @BeforeAll
  void takeOver() {
    String manifests =
        Product.file(
            "credentials.yaml",
            "{apiVersion: v1, kind: Secret, metadata: {name: filed}, stringData: {password: "
                + CANARY
                + "}}");
    fleet.run("plugin", "apply", "filed", "-f", manifests, "--selector", "member=true").succeeded();
    fleet.awaitHealthy("filed");
    versionUnderUp = field(fleet.east, "secret", "default", "filed", "/metadata/resourceVersion");
    fleet.up.stop();

    applier.grant("get", "secrets, namespaces");
    Map<String, String> restricted = Map.of("KUBECONFIG", applier.kubeconfig());
    for (String service : List.of("event-source", "reconciler", "applier", "console")) {
      services.add(
          Daemon.start(
              service.equals("applier") ? restricted : fleet.environment,
              service.equals("console") ? fleet.port : Product.freePort(),
              service,
              "--kafka",
              kafka.bootstrapServers(),
              "--topic-prefix",
              kafka.prefix(),
              "--data-dir",
              Product.SCRATCH.resolve(service).toString()));
    }
    services.forEach(Daemon::awaitReady);
  }

  @AfterAll
  void stop() {
    services.forEach(Daemon::stop);
  }

  @Test
  @Order(1)
  void aMissingPermissionOnTheHubOrAMemberIsNamedUntilItIsGranted() {
    Account member = new Account(fleet.hub, "restricted");
    member.grant("get, list, watch", "namespaces, customresourcedefinitions, apiservices");
    fleet
        .run(
            "cluster",
            "add",
            "restricted",
            "--from-context",
            "hub",
            "--from-kubeconfig",
            member.kubeconfig(),
            "--label",
            "restricted=true")
        .succeeded();
    fleet.plugin(
        "guarded",
        """
        installStrategy: {type: Selector, clusterSelector: {matchLabels: {restricted: "true"}}}
        resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: guarded}}]
        hooks: [{name: h, target: {apiVersion: v1, kind: ServiceAccount, name: restricted}, merge: {metadata: {labels: {hooked: "yes"}}}}]
        """);

    fleet.awaitState("restricted", "guarded", "Failed", "cannot patch resource \"configmaps\"");
    member.grant("'*'", "configmaps");
    fleet.awaitState("restricted", "guarded", "Failed", "cannot list resource \"serviceaccounts\"");
    member.grant("'*'", "serviceaccounts");
    assertThat(fleet.run("status").succeeded().out())
        .contains(
            "cannot patch resource \"fleetplugins\"",
            "cannot patch resource \"fleetclusters/status\"");
    applier.grant("patch", "fleetplugins, fleetplugins/status, fleetclusters/status");

    fleet.awaitHealthy("guarded");
    fleet.hub.kubectl("wait", "--for=condition=Ready", "--timeout=90s", "fleetplugin/guarded");
    assertThat(
            field(
                fleet.hub,
                "fleetplugin",
                null,
                "guarded",
                "/metadata/annotations/fleetstream.dev~1lifecycle"))
        .isEqualTo("managed");
    assertThat(fleet.run("status", "--plugin", "guarded").succeeded().out())
        .doesNotContain("plugin guarded: cannot");
  }

  @Test
  @Order(2)
  void theyTakeOverFromTheHubAloneAndKeepSecretsOutOfKafka() {
    fleet.plugin(
        "hooked",
        """
        hooks:
          - {name: merged, target: {apiVersion: v1, kind: Secret, name: inline}, merge: {stringData: {more: %1$s}}}
          - name: child
            target: {apiVersion: v1, kind: Secret, name: inline}
            resources: [{apiVersion: v1, kind: Secret, metadata: {name: child}, stringData: {k: %1$s}}]
        """
            .formatted(CANARY));
    fleet.plugin(
        "inline",
        "resources: [{apiVersion: v1, kind: Secret, metadata: {name: inline}, stringData: {url: '"
            + CANARY
            + "@${{ cluster.name }}'}}]");
    fleet.awaitHealthy("inline");
    fleet.awaitHealthy("filed");
    assertThat(field(fleet.east, "secret", "default", "filed", "/metadata/resourceVersion"))
        .isEqualTo(versionUnderUp);
    eventually()
        .until(
            () ->
                field(fleet.west, "secret", "default", "child", "/data/k").equals(base64(CANARY)));
    assertThat(field(fleet.west, "secret", "default", "inline", "/data/more"))
        .isEqualTo(base64(CANARY));
    assertThat(field(fleet.west, "secret", "default", "inline", "/data/url"))
        .isEqualTo(base64(CANARY + "@west"));

    fleet.east.kubectl(
        "patch", "secret", "filed", "-p", "stringData: {password: " + CANARY + "-edited}");
    eventually()
        .until(
            () ->
                field(fleet.east, "secret", "default", "filed", "/data/password")
                    .equals(base64(CANARY)));
    fleet.hub.kubectl("delete", "fleetplugin", "filed", "inline", "--timeout=60s");
    assertThat(fleet.east.get("secret", "default", "filed")).isEmpty();

    String token =
        fleet.east.kubectl("config", "view", "--raw", "-o", "jsonpath={.users[0].user.token}");
    String everything =
        allTopics()
            + services.stream().map(Daemon::output).collect(joining())
            + fleet.run("audit", "-o", "json").succeeded().out();
    assertThat(everything.contains("/data/password"))
        .as("the audit of the healing was searched")
        .isTrue();
    assertThat(Stream.of(CANARY, base64(CANARY), token)).noneMatch(everything::contains);
  }

  /** The values of every topic, the state stores' changelogs among them. */
  private String allTopics() {
    StringBuilder text = new StringBuilder();
    try (KafkaConsumer<String, byte[]> consumer = kafka.consumer(Map.of())) {
      List<TopicPartition> partitions =
          consumer.listTopics().values().stream()
              .flatMap(List::stream)
              .filter(partition -> partition.topic().startsWith(kafka.prefix()))
              .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
              .toList();
      assertThat(partitions).anyMatch(partition -> partition.topic().endsWith("changelog"));
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream()
          .anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
        consumer
            .poll(Duration.ofMillis(200))
            .forEach(
                record ->
                    text.append(
                        record.value() == null
                            ? ""
                            : new String(record.value(), StandardCharsets.ISO_8859_1)));
      }
    }
    return text.toString();
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
