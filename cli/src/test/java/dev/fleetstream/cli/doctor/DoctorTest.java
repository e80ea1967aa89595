package dev.fleetstream.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.Run;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

class DoctorTest {
  private final TestCluster hub = TestClusters.shared("hub", "east").cluster("hub");
  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());

  @BeforeEach
  void prepare() {
    BlockingClient.hub(new ApiClient(Kubeconfig.own(hub.kubeconfig(), null))).prepareAsHub();
  }

  @Test
  void itNamesWhatIsMissingAndCreatesNothing() {
    hub.apply(
        "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: lost}, spec: {connection: {kubeconfigSecret: {namespace: default, name: absent}}}}");
    try {
      doctor(hub.kubeconfig());
      assertThat(doctor(hub.kubeconfig()))
          .containsPattern("Failed +topics +missing: .*\n +Remedy: Check --topic-prefix")
          .containsPattern("Failed +member lost .*default/absent does not exist")
          .containsPattern("Passed +hub permissions");

      TopicSetup.ensure(kafka);
      assertThat(doctor(hub.kubeconfig()))
          .containsPattern("Passed +topics")
          .containsPattern("Failed +applier +none is running");
    } finally {
      hub.kubectl("delete", "fleetcluster", "lost");
    }
  }

  @Test
  void itNamesTheUnwantedObjectsThatAreReportedAndFindsThoseOfOtherKinds() {
    hub.apply(
        """
        {apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: self}, spec: {connection: {hub: true}}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: watched, namespace: default, labels: {fleetstream.dev/managed: "true"}}}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: left, namespace: default, labels: {fleetstream.dev/managed: "true"}}}
        ---
        {apiVersion: v1, kind: Endpoints, metadata: {name: copy, namespace: default, labels: {fleetstream.dev/managed: "true"}}}
        """);
    try {
      hub.kubectl(
          "patch",
          "fleetcluster/self",
          "--subresource=status",
          "--type=merge",
          "--patch=status: {kinds: [ConfigMap], unwanted: {count: 7, examples: [ConfigMap a/b]}}");

      assertThat(doctor(hub.kubeconfig()))
          .containsPattern("Warning +objects on self .*: ConfigMap a/b \\(and 6 more\\)\n +Remedy")
          .containsPattern("Warning +objects on self .* no plugin has there: Role default/left\n")
          .doesNotContain("incomplete");
    } finally {
      hub.kubectl(
          "delete", "-n=default", "fleetcluster/self", "cm/watched", "role/left", "endpoints/copy");
    }
  }

  @Test
  void itNamesThePermissionsThatAreLacking(@TempDir Path folder) throws IOException {
    hub.kubectl("create", "serviceaccount", "patient", "-n", "default");
    ObjectNode config =
        Json.parseObject(hub.kubectl("config", "view", "--raw", "--minify", "-o=json"));
    config
        .withObject("/users/0/user")
        .removeAll()
        .put("token", hub.kubectl("create", "token", "patient", "-n", "default").strip());

    assertThat(doctor(Files.writeString(folder.resolve("config"), Json.write(config))))
        .contains(
            "may not get, list, watch, patch fleetplugins",
            "create, patch, delete secrets in fleetstream");
  }

  private String doctor(Path kubeconfig) {
    Run run =
        Run.of(
            "doctor",
            "--kubeconfig",
            kubeconfig.toString(),
            "--kafka",
            kafka.bootstrapServers(),
            "--topic-prefix",
            kafka.prefix());
    assertThat(run.status()).as(run.err()).isOne();
    return run.out();
  }
}
