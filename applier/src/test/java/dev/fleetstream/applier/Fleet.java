package dev.fleetstream.applier;

import static dev.fleetstream.access.api.Futures.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.ApiClient.Option;
import dev.fleetstream.access.client.ApiClient.Propagation;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A running applier, and one API server that is both its hub and the member "east". */
final class Fleet implements AutoCloseable {
  final TestCluster cluster = TestClusters.shared("hub").cluster("hub");
  final ApiClient hub = new ApiClient(Kubeconfig.own(cluster.kubeconfig(), null));
  final ApiClient someone = hub.withFieldManager("someone");
  final Sealing sealing = Sealing.loadOrCreate(hub);
  final Topics topics = new Topics();
  final MeterRegistry meters = new SimpleMeterRegistry();

  private final Applier applier = new Applier(topics.kafka, hub, Set.of(), "test", meters);

  Fleet() {
    register("east", cluster.kubeconfigText());
    applier.start();
  }

  void register(String member, String kubeconfig) {
    ObjectNode secret = manifest("v1", "Secret", member, "{}");
    secret.putObject("stringData").put("value", kubeconfig);
    someoneApplies(secret);
  }

  /** The administrator's kubeconfig, with another token. */
  String kubeconfigWith(String token) {
    ObjectNode config =
        Json.parseObject(cluster.kubectl("config", "view", "--raw", "--minify", "-o=json"));
    ((ObjectNode) config.at("/users/0")).putObject("user").put("token", token);
    return Json.write(config);
  }

  /** JSON in which single quotes stand for double ones. */
  static String json(String text) {
    return text.replace('\'', '"');
  }

  static ObjectNode manifest(String apiVersion, String kind, String name, String content) {
    ObjectNode object =
        Json.parseObject(json(content)).put("apiVersion", apiVersion).put("kind", kind);
    ObjectNode metadata = object.withObjectProperty("metadata").put("name", name);
    if (!metadata.has("namespace")) {
      metadata.put("namespace", "default");
    }
    return object;
  }

  /** Has a name that no other test uses. */
  static ObjectNode fresh(String kind, String content) {
    return manifest("v1", kind, "o" + UUID.randomUUID(), content);
  }

  static ObjectNode configMap(String value) {
    return with(fresh("ConfigMap", "{}"), value);
  }

  static ObjectNode with(ObjectNode manifest, String value) {
    ObjectNode changed = manifest.deepCopy();
    changed.withObjectProperty("data").put("a", value);
    return changed;
  }

  static Command command(Action action, JsonNode object) {
    return Commands.command("east", action, ObjectRefs.of(object));
  }

  static Command creation(ObjectNode manifest) {
    Command command = command(Action.Apply, manifest);
    command.setBody(Json.write(manifest));
    return command;
  }

  static Command creationOn(String member, ObjectNode manifest) {
    Command command = creation(manifest);
    command.getHeader().setCluster(member);
    command.getConnection().setSecretName(member);
    return command;
  }

  static Command update(JsonNode known, ObjectNode manifest) {
    Command command = creation(manifest);
    command.setUid(Json.text(known, "/metadata/uid"));
    command.setResourceVersion(Json.text(known, "/metadata/resourceVersion"));
    command.setFingerprint(Ownership.fingerprint(known));
    return command;
  }

  static Command delete(JsonNode known) {
    Command command = command(Action.Delete, known);
    command.setUid(Json.text(known, "/metadata/uid"));
    command.setResourceVersion(Json.text(known, "/metadata/resourceVersion"));
    command.setFingerprint(Ownership.fingerprint(known));
    return command;
  }

  static Command patch(JsonNode object, String operations) {
    Command command = command(Action.Patch, object);
    command.setBody(json(operations));
    return command;
  }

  static Command inspect(ObjectNode manifest) {
    Command command = creation(manifest);
    command.getHeader().setAction(Action.Inspect);
    return command;
  }

  static JsonNode objectOf(Outcome outcome) {
    return Json.parse(outcome.getObject());
  }

  Outcome run(Command command, Result expected) {
    Outcome outcome = topics.run(command);
    assertThat(outcome.getResult()).as("%s", outcome).isEqualTo(expected);
    return outcome;
  }

  JsonNode created(ObjectNode manifest) {
    return objectOf(run(creation(manifest), Result.Created));
  }

  Optional<ObjectNode> live(JsonNode object) {
    return await(someone.find(path(object)));
  }

  JsonNode someoneApplies(ObjectNode manifest) {
    return await(someone.apply(path(manifest), manifest, Option.FORCE));
  }

  JsonNode someonePatches(JsonNode object, String operations) {
    return await(someone.patch(path(object), Json.parse(json(operations))));
  }

  void someoneDeletes(JsonNode object) {
    await(someone.delete(path(object), null, Propagation.Background));
  }

  static ApiPath path(JsonNode object) {
    return ApiPath.of(ObjectRefs.of(object), command(Action.Inspect, object).getResource());
  }

  @Override
  public void close() {
    applier.close();
    topics.close();
  }
}
