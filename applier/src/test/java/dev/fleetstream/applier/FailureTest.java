package dev.fleetstream.applier;

import static dev.fleetstream.applier.Fleet.command;
import static dev.fleetstream.applier.Fleet.configMap;
import static dev.fleetstream.applier.Fleet.creation;
import static dev.fleetstream.applier.Fleet.creationOn;
import static dev.fleetstream.applier.Fleet.fresh;
import static dev.fleetstream.applier.Fleet.inspect;
import static dev.fleetstream.applier.Fleet.manifest;
import static dev.fleetstream.applier.Fleet.objectOf;
import static dev.fleetstream.applier.Fleet.patch;
import static dev.fleetstream.applier.Fleet.update;
import static dev.fleetstream.applier.Fleet.with;
import static dev.fleetstream.applier.Topics.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.applier.actions.CommandExecutor;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class FailureTest {
  @AutoClose private static final Fleet fleet = new Fleet();

  @Test
  void aManifestThatCanNeverBeAppliedFailsForGood() {
    assertFails(creation(fresh("ConfigMap", "{'dta': {}}")), FailureKind.Permanent, 500, ".dta");
    assertFails(
        creation(fresh("ConfigMap", "{'data': {'a b': ''}}")), FailureKind.Permanent, 422, "a b");
    assertFails(
        creation(fresh("Secret", "{'data': {'a': '!!'}}")), FailureKind.Permanent, 500, "base64");
    assertFails(
        creation(configMap("x".repeat(3_300_000))), FailureKind.Permanent, 413, "too large");
    assertFails(
        creation(manifest("v1", "ConfigMap", "../secrets/east", "{}")),
        FailureKind.Permanent,
        400,
        "name");
  }

  @Test
  void aCustomResourceWaitsForItsApiAndIsRefusedIfMisspeltOrTooLargeForEtcd() {
    ObjectNode widget = manifest("example.com/v1", "Widget", "a", "{'data': {'a': '1'}}");
    assertFails(creation(widget), FailureKind.Transient, 404, "not found");
    fleet.cluster.apply(
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Widget, plural: widgets}
          versions:
            - name: v1
              served: true
              storage: true
              schema:
                openAPIV3Schema:
                  type: object
                  properties: {data: {type: object, properties: {a: {type: string}}}}
        """);
    JsonNode known =
        objectOf(
            soon().until(() -> fleet.topics.run(creation(widget)), o -> o.getFailure() == null));

    assertFails(update(known, widget.deepCopy().put("dta", 1)), FailureKind.Permanent, 500, ".dta");
    assertFails(
        update(known, with(widget, "x".repeat(1_700_000))),
        FailureKind.Permanent,
        500,
        "too large");
    assertFails(
        update(known, with(widget, "x".repeat(2_500_000))),
        FailureKind.Permanent,
        500,
        "larger than");
  }

  @Test
  void aMissingOrTerminatingNamespaceIsTransient() {
    ObjectNode manifest = fresh("ConfigMap", "{'metadata': {'namespace': 'passing'}}");
    assertFails(creation(manifest), FailureKind.Transient, 404, "passing");

    fleet.cluster.kubectl("create", "namespace", "passing");
    fleet.cluster.kubectl("delete", "namespace", "passing", "--wait=false");

    assertFails(creation(manifest), FailureKind.Transient, 403, "terminated");
  }

  @Test
  void aCommandThatMakesNoSenseFailsForGood() {
    Command garbled = creation(configMap("1"));
    garbled.setBody("{canary");
    Command unfenced = creation(configMap("1"));
    unfenced.setUid("u");
    ObjectNode foreign =
        Sealing.withRandomKey().seal(fresh("Secret", "{'stringData': {'a': 'b'}}"), false);

    assertFails(garbled, FailureKind.Permanent, 0, "not JSON");
    assertFails(unfenced, FailureKind.Permanent, 0, "no resourceVersion");
    assertFails(command(Action.Apply, configMap("1")), FailureKind.Permanent, 0, "no body");
    assertFails(command(Action.Unknown, configMap("1")), FailureKind.Permanent, 0, "Upgrade");
    assertFails(creation(foreign), FailureKind.Permanent, 0, "another key");
  }

  @Test
  void anImmutableFieldIsADifferenceUntilItIsAppliedAndAMistakeIsNeither() {
    ObjectNode manifest = with(fresh("ConfigMap", "{'immutable': true}"), "1");
    JsonNode live = fleet.someoneApplies(manifest);
    ObjectNode mistaken = manifest.deepCopy();
    mistaken.withObjectProperty("data").put("no key", "");

    assertThat(fleet.run(inspect(with(manifest, "2")), Result.Unchanged).getDiff())
        .containsExactly(new FieldChange("/data/a", "\"1\"", "\"2\""));
    assertThat(
            fleet.run(update(live, with(manifest, "2")), Result.Failed).getFailure().getImmutable())
        .isTrue();
    assertFails(inspect(mistaken), FailureKind.Permanent, 422, "no key");
    assertThat(fleet.run(update(live, mistaken), Result.Failed).getFailure().getImmutable())
        .isFalse();
  }

  @Test
  void aWebhookThatIsDownIsTransientAndLeavesADiffUnknown() {
    ObjectNode existing = fresh("LimitRange", "{'spec': {'limits': []}}");
    fleet.someoneApplies(existing);
    fleet.cluster.apply(
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: down}
        webhooks:
          - name: down.example.com
            sideEffects: None
            admissionReviewVersions: [v1]
            clientConfig: {service: {namespace: default, name: absent}}
            rules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [limitranges]}]
        """);

    soon().until(() -> fleet.run(inspect(existing), Result.Unchanged).getDiff() == null);

    assertThat(fleet.run(creation(existing), Result.Superseded).getDiff()).isNull();
    assertFails(
        creation(fresh("LimitRange", "{}")), FailureKind.Transient, 500, "down.example.com");
  }

  @Test
  void aPolicyThatEchoesASecretDeniesForGoodAndLeaksNothing() {
    fleet.cluster.apply(
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: echo}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
          validations:
            - expression: "!has(object.data) || !('weak' in object.data)"
              messageExpression: "'too weak: ' + string(object.data.weak)"
              reason: Forbidden
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: echo}
        spec: {policyName: echo, validationActions: [Deny]}
        """);

    Failure failure =
        soon()
            .until(
                () -> {
                  ObjectNode secret = fresh("Secret", "{'stringData': {'weak': 'canary-value'}}");
                  return fleet.topics.run(creation(fleet.sealing.seal(secret, false)));
                },
                outcome -> outcome.getFailure() != null)
            .getFailure();

    assertThat(failure.getKind()).isEqualTo(FailureKind.Permanent);
    assertThat(failure.getMessage()).endsWith("too weak: [redacted]");
  }

  @Test
  void aRefusedPatchDoesNotEchoTheLiveSecret() {
    JsonNode secret =
        fleet.someoneApplies(fresh("Secret", "{'stringData': {'a': 'canary-value'}}"));
    Command command = patch(secret, "[{'op': 'add', 'path': '/type', 'value': 7}]");

    assertThat(fleet.run(command, Result.Failed).getFailure().getMessage())
        .contains("cannot unmarshal number")
        .doesNotContain(Json.text(secret, "/data/a"));
  }

  @Test
  void repairedCredentialsAreUsedByTheVeryNextCommand() {
    Command command = creationOn("rotating", configMap("1"));
    assertFails(command, FailureKind.Unreachable, 0, "Secret default/rotating does not exist");

    fleet.register("rotating", "not: [a kubeconfig");
    assertFails(command, FailureKind.Unreachable, 0, "Secret default/rotating");

    fleet.register("rotating", fleet.kubeconfigWith("expired"));
    assertFails(command, FailureKind.Unreachable, 401, "credentials");

    fleet.register("rotating", fleet.cluster.kubeconfigText());
    fleet.run(command, Result.Created);
  }

  @Test
  void aMissingPermissionIsTransientAndNamed() {
    fleet.cluster.kubectl("create", "serviceaccount", "powerless");
    fleet.register(
        "weak",
        fleet.kubeconfigWith(fleet.cluster.kubectl("create", "token", "powerless").strip()));

    assertFails(
        creationOn("weak", configMap("1")),
        FailureKind.Transient,
        403,
        "cannot patch resource \"configmaps\"");
  }

  @Test
  void aHangingClusterDelaysNoOtherOnItsPartitionAndHoldsBackTheOffset() throws Exception {
    List<Command> stuck =
        IntStream.range(0, 64).mapToObj(i -> creationOn("hanging", configMap("1"))).toList();
    long first;
    try (SilentServer silent = new SilentServer()) {
      fleet.register("hanging", silent.kubeconfig());
      first = fleet.topics.end();
      stuck.forEach(fleet.topics::send);

      fleet.created(configMap("1"));

      soon().during(Duration.ofMillis(700)).until(() -> fleet.topics.committed() == first);
      assertThat(fleet.topics.outcomes(stuck.get(0))).isEmpty();
    }
    soon().until(() -> fleet.topics.committed() == first + stuck.size() + 1);
    assertThat(stuck)
        .extracting(command -> fleet.topics.awaitOutcome(command).getFailure().getKind())
        .containsOnly(FailureKind.Unreachable);
  }

  @Test
  void anUnexpectedExceptionBecomesAnOutcome() {
    Command broken = creation(configMap("1"));
    broken.setConnection(null);
    CommandExecutor actions =
        new CommandExecutor(
            new Connections(fleet.hub, Set.of()), fleet.sealing, Duration.ofSeconds(30));

    assertThat(actions.run(broken).join().getFailure().getMessage())
        .contains("NullPointerException");
  }

  @Test
  void silenceEndsAsUnreachable() throws Exception {
    try (SilentServer silent = new SilentServer()) {
      fleet.register("silent", silent.kubeconfig());
      CommandExecutor impatient =
          new CommandExecutor(
              new Connections(fleet.hub, Set.of()), fleet.sealing, Duration.ofMillis(300));

      Failure failure = impatient.run(creationOn("silent", configMap("1"))).join().getFailure();

      assertThat(failure.getKind()).isEqualTo(FailureKind.Unreachable);
      assertThat(failure.getMessage()).contains(silent.address(), "timed out");
    }
  }

  @Test
  void startNamesAHubOrKafkaThatCannotBeUsed() throws Exception {
    try (SilentServer silent = new SilentServer()) {
      ApiClient deadHub =
          new ApiClient(Kubeconfig.untrusted("test", silent.kubeconfig(), Set.of()))
              .withTimeout(Duration.ofMillis(300));
      try (Applier applier =
          new Applier(fleet.topics.kafka, deadHub, Set.of(), "x", fleet.meters)) {
        assertThatThrownBy(applier::start)
            .isInstanceOf(FleetstreamException.class)
            .hasMessageContainingAll("hub", silent.address());
        assertThat(applier.notReady()).isPresent();
      }
      KafkaSettings deadKafka =
          new KafkaSettings(
              silent.address(),
              "t",
              Map.of("request.timeout.ms", "300", "default.api.timeout.ms", "300"));
      try (Applier applier = new Applier(deadKafka, fleet.hub, Set.of(), "x", fleet.meters)) {
        assertThatThrownBy(applier::start)
            .isInstanceOf(FleetstreamException.class)
            .hasMessageContaining("Kafka at " + silent.address());
      }
    }
  }

  private static void assertFails(Command command, FailureKind kind, int status, String words) {
    Failure failure = fleet.run(command, Result.Failed).getFailure();
    assertThat(failure.getMessage()).contains(words);
    assertThat(failure).returns(kind, Failure::getKind).returns(status, Failure::getStatus);
  }
}
