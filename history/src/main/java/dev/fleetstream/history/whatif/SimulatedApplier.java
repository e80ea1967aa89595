package dev.fleetstream.history.whatif;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Confirmation;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Release;
import dev.fleetstream.avro.Result;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.reconcile.MemberView;
import dev.fleetstream.history.replay.InMemoryTopology;
import dev.fleetstream.kube.diff.JsonPatches;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.handover.ReleasedObjects;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.model.ModelApiServer;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.kube.objects.ServedApis;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Simulates the applier and the clusters' controllers. Each command succeeds, on the object as it
 * was last seen.
 */
final class SimulatedApplier {
  private static final Set<String> BUILT_IN =
      Set.of("default", "kube-system", "kube-public", "kube-node-lease");

  /** Its resourceVersions are newer than any that a real server has given. */
  private final ModelApiServer server = new ModelApiServer(1_000_000_000_000_000L);

  /** The command's outcome, and any change of discovery that a watcher would then report. */
  List<Output> execute(Command command, InMemoryTopology topology, long now) {
    CommandHeader header = command.getHeader();
    String cluster = header.getCluster();
    Outcome.Builder outcome =
        Outcome.newBuilder().setCommand(header).setTime(now).setResult(Result.Configured);
    if (cluster.equals(Topic.HUB_KEY)) {
      return List.of(
          new Output(
              Topic.HUB, cluster, HubEvent.newBuilder().setOutcome(outcome.build()).build()));
    }
    MemberView member = topology.member(cluster);
    ObjectNode live = member.live(header.getObject()).orElse(null);
    JsonNode body = command.getBody() == null ? null : Json.parse(command.getBody());
    JsonNode after = null;
    switch (header.getAction()) {
      case Apply -> {
        outcome.setResult(live == null ? Result.Created : Result.Configured);
        after = applied((ObjectNode) requireNonNull(body), live, now);
      }
      case Patch -> after = live == null ? null : patched(requireNonNull(body), live);
      case Release ->
          after =
              live == null
                  ? null
                  : patched(JsonPatches.between(live, ReleasedObjects.of(live, command)), live);
      case RecordRelease -> outcome.setResult(Result.Unchanged);
      case Inspect -> {
        after = live == null ? namespace(header.getObject(), member, now) : live;
        outcome
            .setResult(Result.Unchanged)
            .setDiff(body == null || after == null ? null : ObjectDiff.unmet(after, body));
      }
      default -> outcome.setResult(Result.Deleted);
    }
    List<Output> outputs = new ArrayList<>();
    outputs.add(
        event(
            cluster,
            ClusterEvent.newBuilder()
                .setOutcome(outcome.setObject(after == null ? null : Json.write(after)).build())));
    if (after != null
        && header.getAction() == Action.Apply
        && header.getObject().getKind().equals("CustomResourceDefinition")) {
      outputs.addAll(discoveryAfter(after, member));
    }
    return outputs;
  }

  /**
   * Replays a recorded outside change on the other run's version of the object.
   *
   * @param before the recorded object before the change
   */
  Optional<ObjectChange> rebase(ObjectChange change, JsonNode before, ObjectNode diverged) {
    ObjectChange.Builder moved =
        ObjectChange.newBuilder(change)
            .setUid(Json.text(diverged, "/metadata/uid"))
            .setResourceVersion(server.nextResourceVersion());
    if (change.getJson() == null) {
      return Optional.of(moved.build());
    }
    JsonNode after = Json.parse(change.getJson());
    if (before.equals(after)) {
      return Optional.empty();
    }
    ObjectNode merged = (ObjectNode) threeWayMerge(before, after, diverged);
    ArrayNode entries = Json.array();
    // Our managedFields entry is taken from the recording only if the change took one of our
    // fields.
    boolean taken = !Ownership.fingerprint(before).equals(Ownership.fingerprint(after));
    managers(taken ? after : diverged).filter(ModelApiServer::isOurs).forEach(entries::add);
    managers(after).filter(entry -> !ModelApiServer.isOurs(entry)).forEach(entries::add);
    merged
        .withObjectProperty("metadata")
        .put("resourceVersion", moved.getResourceVersion())
        .set("managedFields", entries);
    return Optional.of(moved.setJson(Json.write(merged)).build());
  }

  /**
   * No controller runs here, so what has been applied counts as healthy for rollouts and
   * dependents.
   */
  static SpecificRecordBase assumeHealth(SpecificRecordBase record) {
    if (record instanceof HubEvent event
        && event.getReport() != null
        && event.getReport().getInstallation() != null
        && event.getReport().getInstallation().getState() == InstallationState.Applied) {
      HubEvent copy = HubEvent.newBuilder(event).build();
      requireNonNull(requireNonNull(copy.getReport()).getInstallation()).setSound(true);
      return copy;
    }
    return record;
  }

  /** The event by which the hub's watcher confirms that it has listed the hub. */
  static Output confirmation() {
    return new Output(
        Topic.HUB,
        Topic.HUB_KEY,
        HubEvent.newBuilder().setConfirmation(new Confirmation()).build());
  }

  static Output event(String cluster, ClusterEvent.Builder event) {
    return new Output(Topic.EVENTS, cluster, event.build());
  }

  private ObjectNode applied(ObjectNode manifest, @Nullable ObjectNode live, long now) {
    ObjectNode object = ModelApiServer.apply(manifest, live == null ? blank(now) : live);
    if (live != null && Health.rollsOut(ObjectRefs.of(manifest))) {
      // Old objects are pruned only after a rollout, and the plan has to show them.
      long replicas = object.at("/spec/replicas").asLong(1);
      ObjectNode status =
          object
              .putObject("status")
              .put("observedGeneration", object.at("/metadata/generation").asLong(0));
      List.of("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
          .forEach(count -> status.put(count, replicas));
    }
    if (manifest.at("/metadata/annotations").has(HelmHook.EVENTS)) {
      object
          .putObject("status")
          .put("phase", "Succeeded")
          .putArray("conditions")
          .addObject()
          .put("type", "Complete")
          .put("status", "True");
    }
    return server.commit(object);
  }

  private JsonNode patched(JsonNode operations, ObjectNode live) {
    return server.commit(ModelApiServer.patch(operations, live));
  }

  /**
   * No watch sees a namespace that others made. It is assumed to exist if it is built in or has
   * known objects.
   */
  private @Nullable JsonNode namespace(ObjectRef ref, MemberView member, long now) {
    if (!ref.getKind().equals("Namespace")
        || !(BUILT_IN.contains(ref.getName()) || member.hasObjectsIn(ref.getName()))) {
      return null;
    }
    ObjectNode namespace = blank(now).put("apiVersion", "v1").put("kind", "Namespace");
    namespace.withObjectProperty("metadata").put("name", ref.getName());
    return server.commit(namespace);
  }

  private ObjectNode blank(long now) {
    return ModelApiServer.blank(
        "assumed-" + server.nextResourceVersion(), Instant.ofEpochMilli(now));
  }

  private static List<Output> discoveryAfter(JsonNode definition, MemberView member) {
    ClusterFacts facts = member.lastFacts().orElseThrow();
    List<ApiResource> apis = new ArrayList<>(facts.getApis());
    apis.addAll(ServedApis.of(definition));
    facts.setApis(apis);
    return List.of(event(member.cluster(), ClusterEvent.newBuilder().setFacts(facts)));
  }

  private static JsonNode threeWayMerge(JsonNode before, JsonNode after, JsonNode diverged) {
    if (before.equals(after)) {
      return diverged;
    }
    if (!after.isObject() || !(diverged instanceof ObjectNode fields)) {
      return after;
    }
    before.propertyNames().stream().filter(key -> !after.has(key)).forEach(fields::remove);
    after.properties().stream()
        .filter(field -> !field.getValue().equals(before.path(field.getKey())))
        .forEach(
            field ->
                fields.set(
                    field.getKey(),
                    threeWayMerge(
                        before.path(field.getKey()),
                        field.getValue(),
                        fields.path(field.getKey()))));
    return fields;
  }

  private static Stream<JsonNode> managers(JsonNode object) {
    return object.at("/metadata/managedFields").valueStream();
  }
}
