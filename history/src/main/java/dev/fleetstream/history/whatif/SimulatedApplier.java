package dev.fleetstream.history.whatif;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Confirmation;
import dev.fleetstream.avro.FieldChange;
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
import dev.fleetstream.kube.diff.Merge;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.diff.SemanticEquality;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.handover.ReleasedObjects;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.kube.objects.ServedApis;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import io.fabric8.zjsonpatch.JsonPatch;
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
 * Stands in for the applier and the clusters: each write succeeds, on the object as it was last
 * seen.
 */
final class SimulatedApplier {
  private static final Set<String> BUILT_IN =
      Set.of("default", "kube-system", "kube-public", "kube-node-lease");

  /** Newer than any that a server has given. */
  private long version = 1_000_000_000_000_000L;

  /** The outcome, and whatever else a watcher would then tell. */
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
            .setDiff(body == null || after == null ? null : unmet(after, body));
      }
      default -> outcome.setResult(Result.Deleted);
    }
    List<Output> news = new ArrayList<>();
    news.add(
        event(
            cluster,
            ClusterEvent.newBuilder()
                .setOutcome(outcome.setObject(after == null ? null : Json.write(after)).build())));
    if (after != null
        && header.getAction() == Action.Apply
        && header.getObject().getKind().equals("CustomResourceDefinition")) {
      news.addAll(serve(after, member));
    }
    return news;
  }

  /**
   * Makes a recorded change to an object that has gone another way.
   *
   * @param before the recorded object before the change
   */
  Optional<ObjectChange> rebase(ObjectChange change, JsonNode before, ObjectNode mine) {
    ObjectChange.Builder moved =
        ObjectChange.newBuilder(change)
            .setUid(Json.text(mine, "/metadata/uid"))
            .setResourceVersion(Long.toString(++version));
    if (change.getJson() == null) {
      return Optional.of(moved.build());
    }
    JsonNode after = Json.parse(change.getJson());
    if (before.equals(after)) {
      return Optional.empty();
    }
    ObjectNode merged = (ObjectNode) merge(before, after, mine);
    ArrayNode entries = Json.array();
    // Who holds our fields matters only once someone has taken one.
    boolean taken = !Ownership.fingerprint(before).equals(Ownership.fingerprint(after));
    managers(taken ? after : mine).filter(SimulatedApplier::isOurs).forEach(entries::add);
    managers(after).filter(entry -> !isOurs(entry)).forEach(entries::add);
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

  /** The hub's watcher has listed the hub. */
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
    ObjectNode object = live == null ? born(Json.object(), now) : live;
    ArrayNode entries = Json.array();
    entries
        .addObject()
        .put("manager", WellKnownKeys.FIELD_MANAGER)
        .put("operation", "Apply")
        .set("fieldsV1", fields(manifest));
    managers(object).filter(entry -> !isOurs(entry)).forEach(entries::add);
    Merge.layer(object, manifest);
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
    object
        .withObjectProperty("metadata")
        .put("resourceVersion", Long.toString(++version))
        .set("managedFields", entries);
    return object;
  }

  private JsonNode patched(JsonNode operations, ObjectNode live) {
    ObjectNode object = (ObjectNode) JsonPatch.apply(operations, live);
    object.withObjectProperty("metadata").put("resourceVersion", Long.toString(++version));
    return object;
  }

  /** No watch sees a namespace that others made, but its contents give it away. */
  private @Nullable JsonNode namespace(ObjectRef ref, MemberView member, long now) {
    if (!ref.getKind().equals("Namespace")
        || !(BUILT_IN.contains(ref.getName()) || member.hasObjectsIn(ref.getName()))) {
      return null;
    }
    ObjectNode namespace = Json.object().put("apiVersion", "v1").put("kind", "Namespace");
    namespace.putObject("metadata").put("name", ref.getName());
    return born(namespace, now);
  }

  private ObjectNode born(ObjectNode object, long now) {
    object
        .withObjectProperty("metadata")
        .put("uid", "assumed-" + ++version)
        .put("resourceVersion", Long.toString(version))
        .put("creationTimestamp", Instant.ofEpochMilli(now).toString());
    return object;
  }

  private static List<FieldChange> unmet(JsonNode live, JsonNode manifest) {
    return ObjectDiff.between(live, manifest).stream()
        .filter(
            change ->
                change.getAfter() != null
                    && !SemanticEquality.holds(
                        live.at(change.getPath()), manifest.at(change.getPath())))
        .toList();
  }

  private static List<Output> serve(JsonNode definition, MemberView member) {
    ClusterFacts facts = member.lastFacts().orElseThrow();
    List<ApiResource> apis = new ArrayList<>(facts.getApis());
    apis.addAll(ServedApis.of(definition));
    facts.setApis(apis);
    return List.of(event(member.cluster(), ClusterEvent.newBuilder().setFacts(facts)));
  }

  private static JsonNode merge(JsonNode before, JsonNode after, JsonNode mine) {
    if (before.equals(after)) {
      return mine;
    }
    if (!after.isObject() || !(mine instanceof ObjectNode fields)) {
      return after;
    }
    before.propertyNames().stream().filter(key -> !after.has(key)).forEach(fields::remove);
    after.properties().stream()
        .filter(field -> !field.getValue().equals(before.path(field.getKey())))
        .forEach(
            field ->
                fields.set(
                    field.getKey(),
                    merge(
                        before.path(field.getKey()),
                        field.getValue(),
                        fields.path(field.getKey()))));
    return fields;
  }

  private static ObjectNode fields(JsonNode manifest) {
    ObjectNode fields = Json.object();
    manifest
        .properties()
        .forEach(field -> fields.set("f:" + field.getKey(), fields(field.getValue())));
    return fields;
  }

  private static Stream<JsonNode> managers(JsonNode object) {
    return object.at("/metadata/managedFields").valueStream();
  }

  private static boolean isOurs(JsonNode entry) {
    return Json.text(entry, "/manager").equals(WellKnownKeys.FIELD_MANAGER);
  }
}
