package dev.fleetstream.decide;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.core.Timers;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Sentences;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What holds in every history: at each command, at each write, and once the faults are over. */
final class Invariants {
  private static final Set<Result> WRITES =
      Set.of(Result.Created, Result.Configured, Result.Deleted);

  private final FaultySimulation fleet;
  private final Oracle oracle;

  /** A command's id, by cluster and object. */
  private final Map<String, String> inFlight = new HashMap<>();

  /** What the members really did, by command id. */
  private final Map<String, List<Outcome>> writes = new TreeMap<>();

  /** The UIDs of the objects that may stay, as nothing tells Fleetstream that it made them. */
  private final Set<String> unattributable = new HashSet<>();

  /** How many of a command's writes may lack a record, by its id. */
  final Set<String> wroteNothingOnThawing = new HashSet<>();

  private final Map<String, Integer> unrecordable = new HashMap<>();

  /** The times of the deliveries whose applier died before their command had any outcome. */
  private final Set<Long> diedEarly = new HashSet<>();

  /** The UIDs of the objects that only an approval can have deleted. */
  final Set<String> needApproval = new HashSet<>();

  Invariants(FaultySimulation fleet, Oracle oracle) {
    this.fleet = fleet;
    this.oracle = oracle;
  }

  /** For each step of reconcile. */
  void decided(String cluster, ClusterEvent event, List<Output> outputs) {
    for (Note note : ((Decision) outputs.get(outputs.size() - 1).value()).getNotes()) {
      if (Sentences.of(note).startsWith("another cluster stands")) {
        // The hooks' targets went with the old cluster.
        inFlight
            .keySet()
            .removeIf(key -> key.startsWith(cluster + " ") && key.endsWith(" as a target"));
      }
      // Also a command that is given up.
      if (note.getCode().equals(Finding.Settled.name())
          && !Sentences.of(note).startsWith("a late")) {
        inFlight.remove(target(cluster, note.getObject(), Sentences.of(note).startsWith("Patch")));
      }
    }
    if (event.getOutcome() != null) {
      CommandHeader settled = event.getOutcome().getCommand();
      inFlight.remove(target(settled), settled.getId());
    }
    for (Output output : outputs) {
      if (output.value() instanceof Command command) {
        sent(command);
      }
    }
  }

  /** For each delivery that reaches a server. */
  Outcome executing(Command command, Supplier<Outcome> execution) {
    CommandHeader header = command.getHeader();
    ModelCluster cluster = fleet.clusters.get(header.getCluster());
    if (cluster == null) {
      return execution.get();
    }
    JsonNode before = cluster.objects.get(ObjectRefs.describe(header.getObject()));
    int written = cluster.writes.size();
    Outcome outcome = execution.get();
    if (cluster.writes.size() > written) {
      outcome.setWrites(1);
      writes.computeIfAbsent(header.getId(), id -> new ArrayList<>()).add(outcome);
      require(
          header.getAction() != Action.Delete || isOurs(before),
          "someone else's object is deleted",
          target(header));
      if (before != null && isALateAdoption(header, before)) {
        unattributable.add(Json.text(before, "/metadata/uid"));
      }
    }
    return outcome;
  }

  /** A documented limit: a stalled applier adopts an object that its plugin has let go of. */
  private boolean isALateAdoption(CommandHeader header, JsonNode before) {
    return !isOurs(before)
        && !header.getId().equals(inFlight.get(target(header)))
        && !oracle.isSurelyWanted(header.getCluster(), header.getObject().getName());
  }

  void diedEarly(Outcome outcome) {
    diedEarly.add(outcome.getTime());
  }

  /**
   * The documented limit: a command that has an outcome already is carried out again, and the
   * server's answer is lost. If the applier is lost too, so is the audit record.
   */
  void lateAndUnseen(Outcome outcome, boolean applierDied) {
    if (outcome.getResult() == Result.Created && outcome.getWrites() > 0) {
      unattributable.add(Json.text(Json.parse(outcome.getObject()), "/metadata/uid"));
    }
    if (applierDied && outcome.getWrites() > 0) {
      unrecordable.merge(outcome.getCommand().getId(), 1, Integer::sum);
    }
  }

  void checkAtRest() {
    Set<String> installations = new TreeSet<>();
    for (ModelCluster cluster : fleet.clusters.values()) {
      checkObjects(cluster);
      oracle
          .pluginsOn(cluster.name)
          .forEach(plugin -> installations.add("installation/" + cluster.name + "/" + plugin));
    }
    fleet.installations.forEach(
        (key, status) ->
            require(
                status.getState() == InstallationState.Healthy
                    || status.getState() == InstallationState.Applied,
                "an installation has not come to rest",
                status));
    same(fleet.installations.keySet(), installations, "the installations are wrong");
    require(inFlight.isEmpty(), "a command is still in flight", inFlight);
    // Placement goes on sending what a slow hub does not answer.
    fleet.tasks.stream()
        .skip(fleet.isHubSlow() ? 1 : 0)
        .forEach(
            task -> same(Timers.wakes(task.store), List.of(), "a timer runs in a fleet at rest"));
    checkAudit();
  }

  /** At rest, and only if the hub has taken all its writes. */
  void checkStatuses() {
    fleet.hub.objects.values().forEach(this::checkCounts);
  }

  private void checkCounts(JsonNode resource) {
    String name = Json.text(resource, "/metadata/name");
    boolean plugin = Json.text(resource, "/kind").equals("FleetPlugin");
    Map<String, Integer> counts = new TreeMap<>();
    fleet.installations.values().stream()
        .filter(status -> name.equals(plugin ? status.getPlugin() : status.getCluster()))
        .forEach(status -> counts.merge(status.getState().name(), 1, Integer::sum));
    same(
        Json.strings(resource.at("/status/states")),
        Json.strings(Json.tree(counts)),
        "the status of " + name + " miscounts");
  }

  /** For when the writes to the hub have come to rest too. */
  void checkTheHub() {
    fleet.hub.objects.forEach(
        (name, object) ->
            require(!object.path("metadata").has("deletionTimestamp"), "a plugin lingers", name));
    for (ModelCluster cluster : fleet.clusters.values()) {
      JsonNode status = fleet.hub.objects.get("FleetCluster/" + cluster.name).path("status");
      same(
          status.at("/unwanted/examples").valueStream().map(JsonNode::asString).toList(),
          labelled(cluster).stream()
              .filter(object -> !oracle.desired(cluster.name).containsKey(name(object)))
              .filter(
                  object -> status.path("kinds").toString().contains(Json.text(object, "/kind")))
              .map(object -> ObjectRefs.describe(ObjectRefs.of(object)))
              .toList(),
          "the report of unwanted objects is wrong");
    }
  }

  static void same(Object actual, Object expected, String breach) {
    if (!Objects.equals(actual, expected)) {
      throw new AssertionError(breach + ": " + actual + " should be " + expected);
    }
  }

  private void sent(Command command) {
    CommandHeader header = command.getHeader();
    String cluster = header.getCluster();
    String name = header.getObject().getName();
    require(
        header.getAction() == Action.Inspect
            || inFlight.put(target(header), header.getId()) == null,
        "two commands are in flight",
        target(header));
    if (header.getAction() == Action.Delete) {
      require(!oracle.isSurelyWanted(cluster, name), "a wanted object is deleted", target(header));
      require(!needApproval.contains(command.getUid()), "a deletion is not held", target(header));
    } else if (header.getAction() == Action.Apply) {
      require(
          oracle.mayBeWanted(cluster, name, Json.text(Json.parse(command.getBody()), "/data/k")),
          "an older revision is applied",
          target(header));
    }
  }

  private void checkObjects(ModelCluster cluster) {
    Map<String, String> desired = oracle.desired(cluster.name);
    desired.replaceAll((name, value) -> value + " " + oracle.tier(cluster.name));
    Map<String, String> actual = new TreeMap<>();
    for (JsonNode object : labelled(cluster)) {
      if (desired.containsKey(name(object))) {
        actual.put(
            name(object),
            Json.text(object, "/data/k") + " " + Json.text(object, "/metadata/labels/tier"));
        same(
            object.at("/metadata/labels").has("hooked"),
            oracle.isHooked(cluster.name, name(object)),
            "the hook on " + name(object) + " is wrong");
      } else {
        require(
            unattributable.contains(Json.text(object, "/metadata/uid")),
            "an object is left over",
            name(object));
      }
    }
    same(actual, desired, "a member is not as desired");
  }

  /** An object without the label is an outsider's, or one that an outsider has taken. */
  private static List<ObjectNode> labelled(ModelCluster cluster) {
    return cluster.objects.values().stream()
        .filter(object -> object.at("/metadata/labels").has(WellKnownKeys.MANAGED))
        .toList();
  }

  private static boolean isOurs(JsonNode object) {
    return Json.text(object, "/metadata/managedFields/0/manager").equals("fleetstream");
  }

  private static String name(JsonNode object) {
    return Json.text(object, "/metadata/name");
  }

  /**
   * A write that nobody saw end can only be recorded as recovered or uncertain, and one such record
   * stands for all unseen writes of its command.
   */
  private void checkAudit() {
    Map<String, String> heads = new HashMap<>();
    Map<String, List<AuditRecord>> records = new TreeMap<>();
    for (AuditRecord record : fleet.all(AuditRecord.class)) {
      same(record.getPrevHash(), heads.getOrDefault(record.getCluster(), ""), "the chain breaks");
      heads.put(record.getCluster(), record.getHash());
      records
          .computeIfAbsent(String.valueOf(record.getCommandId()), id -> new ArrayList<>())
          .add(record);
    }
    records.forEach(
        (id, told) ->
            require(
                told.stream().filter(each -> tellsOfAWrite(each) && !each.getRecovered()).count()
                    <= writes.getOrDefault(id, List.of()).size(),
                "the audit has a write that was not made",
                told));
    writes.forEach(
        (id, made) -> {
          List<AuditRecord> told = records.getOrDefault(id, List.of());
          require(
              told.stream().anyMatch(each -> each.getUncertain() || each.getRecovered())
                  || told.stream().filter(Invariants::tellsOfAWrite).count()
                      >= made.size() - unrecordable.getOrDefault(id, 0) - hiddenByAThaw(made),
              "a write has no audit record",
              made.get(0).getCommand());
        });
  }

  /**
   * A documented limit: a frozen applier's successors wrote and died, and it then made the same
   * write or none, knowing of none of them.
   */
  private long hiddenByAThaw(List<Outcome> made) {
    return made.stream().allMatch(Outcome::getUncertain)
        ? (wroteNothingOnThawing.contains(made.get(0).getCommand().getId()) ? made.size() : 0)
        : made.stream()
            .takeWhile(Outcome::getUncertain)
            .filter(each -> diedEarly.contains(each.getTime()))
            .count();
  }

  private static boolean tellsOfAWrite(AuditRecord record) {
    return record.getOutcome() != null && WRITES.contains(record.getOutcome());
  }

  private static String target(CommandHeader command) {
    return target(command.getCluster(), command.getObject(), command.getAction() == Action.Patch);
  }

  /** An object that is being adopted is also a hook's target, with a command of its own. */
  private static String target(String cluster, ObjectRef object, boolean patch) {
    return cluster + " " + object.getName() + (patch ? " as a target" : "");
  }

  private static void require(boolean holds, String breach, Object subject) {
    if (!holds) {
      throw new AssertionError(breach + ": " + subject);
    }
  }
}
