package dev.fleetstream.sandbox.workloads;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The status that a one-node cluster would give a workload once it had settled. */
final class SimulatedStatus {
  static final String CRITERIA_MET = "SuccessCriteriaMet";

  private final JsonNode object;
  private final JsonNode podSpec;
  private final String now;
  private final boolean healthy;
  private final ObjectNode status = JsonMapper.shared().createObjectNode();

  private SimulatedStatus(WorkloadKind kind, JsonNode object, Instant now) {
    this.object = object;
    this.podSpec = object.at(kind == WorkloadKind.POD ? "/spec" : "/spec/template/spec");
    this.now = now.truncatedTo(ChronoUnit.SECONDS).toString();
    this.healthy = !hasImage(":broken");
  }

  private boolean hasImage(String tag) {
    return Stream.of("initContainers", "containers")
        .flatMap(list -> podSpec.path(list).valueStream())
        .anyMatch(container -> container.path("image").asString("").endsWith(tag));
  }

  /** The fields to merge into the object's status, or nothing if it already says the same. */
  static Optional<ObjectNode> change(WorkloadKind kind, JsonNode object, Instant now) {
    SimulatedStatus simulated = new SimulatedStatus(kind, object, now);
    if (object.path("metadata").has("deletionTimestamp") || simulated.hasImage(":manual")) {
      return Optional.empty();
    }
    switch (kind) {
      case DEPLOYMENT -> simulated.deployment();
      case STATEFUL_SET -> simulated.statefulSet();
      case DAEMON_SET -> simulated.daemonSet();
      case JOB -> simulated.job();
      case POD -> simulated.pod();
    }
    return contains(object.path("status"), simulated.status)
        ? Optional.empty()
        : Optional.of(simulated.status);
  }

  private void deployment() {
    int ready = replicas();
    int missing = status.path("replicas").asInt() - ready;
    status.put("unavailableReplicas", missing);
    condition("Available", missing == 0)
        .put("reason", missing == 0 ? "MinimumReplicasAvailable" : "MinimumReplicasUnavailable");
    condition("Progressing", true)
        .put("reason", missing == 0 ? "NewReplicaSetAvailable" : "ReplicaSetUpdated");
  }

  private void statefulSet() {
    status.put("currentReplicas", replicas());
    String revision = object.at("/metadata/name").asString() + "-" + generation();
    status.put("updateRevision", revision);
    if (healthy) {
      status.put("currentRevision", revision);
    }
  }

  /** Fills in the counts that Deployments and StatefulSets share, and returns the ready one. */
  private int replicas() {
    int wanted = object.at("/spec/replicas").asInt(1);
    int ready = healthy ? wanted : 0;
    status
        .put("observedGeneration", generation())
        .put("replicas", wanted)
        .put("updatedReplicas", wanted)
        .put("readyReplicas", ready)
        .put("availableReplicas", ready);
    return ready;
  }

  private void daemonSet() {
    int ready = healthy ? 1 : 0;
    status
        .put("observedGeneration", generation())
        .put("desiredNumberScheduled", 1)
        .put("currentNumberScheduled", 1)
        .put("updatedNumberScheduled", 1)
        .put("numberReady", ready)
        .put("numberAvailable", ready)
        .put("numberUnavailable", 1 - ready);
  }

  private void job() {
    // The server refuses changes to a finished Job's status.
    boolean finished =
        object
            .at("/status/conditions")
            .valueStream()
            .anyMatch(condition -> condition.path("type").asString().matches("Complete|Failed"));
    if (finished || object.at("/spec/suspend").asBoolean(false)) {
      return;
    }
    status.put("startTime", startTime()).put("active", healthy ? 0 : 1);
    if (healthy) {
      status.put("succeeded", object.at("/spec/completions").asInt(1)).put("completionTime", now);
      // The server accepts Complete only together with this one.
      condition(CRITERIA_MET, true).put("reason", "CompletionsReached");
      condition("Complete", true).put("reason", "CompletionsReached");
    }
  }

  // Never an address: it would become an endpoint, which the API server would dial for webhooks.
  private void pod() {
    if (object.at("/status/phase").asString("").matches("Succeeded|Failed")) {
      return;
    }
    boolean done =
        healthy
            && object
                .at("/metadata/ownerReferences")
                .valueStream()
                .anyMatch(owner -> owner.path("kind").asString().equals("Job"));
    boolean running = healthy && !done;
    status.put("observedGeneration", generation()).put("startTime", startTime());
    status.put("phase", done ? "Succeeded" : running ? "Running" : "Pending");
    condition("Initialized", healthy);
    condition("ContainersReady", running);
    condition("Ready", running);
    ArrayNode containers = status.putArray("containerStatuses");
    for (JsonNode container : podSpec.path("containers")) {
      ObjectNode state =
          containers
              .addObject()
              .put("name", container.path("name").asString())
              .put("image", container.path("image").asString())
              .put("ready", running)
              .putObject("state");
      if (done) {
        state.putObject("terminated").put("exitCode", 0).put("reason", "Completed");
      } else if (running) {
        state.putObject("running").put("startedAt", startTime());
      } else {
        state.putObject("waiting").put("reason", "ImagePullBackOff");
      }
    }
  }

  private ObjectNode condition(String type, boolean holds) {
    String value = holds ? "True" : "False";
    String since =
        object
            .at("/status/conditions")
            .valueStream()
            .filter(old -> old.path("type").asString().equals(type))
            .filter(old -> old.path("status").asString().equals(value))
            .map(old -> old.path("lastTransitionTime"))
            .filter(JsonNode::isString)
            .map(JsonNode::asString)
            .findFirst()
            .orElse(now);
    return status
        .withArrayProperty("conditions")
        .addObject()
        .put("type", type)
        .put("status", value)
        .put("lastTransitionTime", since);
  }

  private long generation() {
    return object.at("/metadata/generation").asLong(0);
  }

  private String startTime() {
    return object.at("/status/startTime").asString(now);
  }

  private static boolean contains(JsonNode live, JsonNode wanted) {
    if (wanted.isObject()) {
      return wanted
          .propertyStream()
          .allMatch(field -> contains(live.path(field.getKey()), field.getValue()));
    }
    if (wanted.isArray()) {
      return wanted
          .valueStream()
          .allMatch(item -> live.valueStream().anyMatch(candidate -> contains(candidate, item)));
    }
    // The server omits counts of zero.
    return wanted.isNumber() ? live.asLong(0) == wanted.asLong() : live.equals(wanted);
  }
}
