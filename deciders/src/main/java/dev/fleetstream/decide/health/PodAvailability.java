package dev.fleetstream.decide.health;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Availability;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Tells the Pods that a workload lacks because of nodes and autoscalers from those that it lacks
 * because they crash. Its status has only counts, so this goes by how they move after its rollout.
 */
public final class PodAvailability {
  /** Time enough to provision a node and to pull an image. */
  private static final long GRACE_MILLIS = 300_000;

  /** Longer than the kubelet's longest backoff. */
  private static final long RECOVERIES_MILLIS = 600_000;

  /** This many times the Pods that may be missing have come back in a crash loop. */
  private static final int CRASH_LOOP = 3;

  private static final int NOT_OBSERVED = -1;
  private static final Set<String> KINDS =
      Set.of("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet");

  private PodAvailability() {}

  public static boolean appliesTo(ObjectRef ref) {
    return ObjectRefs.group(ref.getApiVersion()).equals("apps") && KINDS.contains(ref.getKind());
  }

  /** What is known after one more version of a workload. */
  public static Availability next(@Nullable Availability known, JsonNode workload, long now) {
    String content = content(workload);
    boolean same = known != null && known.getContent().equals(content);
    if (known != null && same && known.getRolledOut()) {
      return afterRollout(known, workload, now);
    }
    int wanted = wanted(workload);
    boolean observed =
        workload.at("/status/observedGeneration").isNumber()
            && Health.staleness(workload).isEmpty();
    int excused = 0;
    // Other workloads' Pods move to another node.
    if (known != null && isDaemonSet(workload)) {
      boolean counted = same && observed && known.getWanted() != NOT_OBSERVED;
      excused = missingBefore(known, now) + (counted ? wanted - known.getWanted() : 0);
      excused = Math.max(0, excused);
    }
    boolean rolledOut =
        Health.problem(workload).isEmpty()
            || (observed && excused > 0 && hasReachedAllBut(excused, workload));
    return Availability.newBuilder()
        .setContent(content)
        .setRolledOut(rolledOut)
        .setWanted(observed || rolledOut ? wanted : NOT_OBSERVED)
        .setReady(ready(workload))
        .setExcused(rolledOut ? 0 : excused)
        .build();
  }

  /** As {@link Health#problem}, less what nodes and autoscalers explain. */
  public static Optional<String> problem(
      @Nullable Availability known, JsonNode workload, long now) {
    return known != null && isEnough(known, now) && !Health.cannotCreatePods(workload)
        ? Optional.empty()
        : Health.problem(workload);
  }

  private static Availability afterRollout(Availability known, JsonNode workload, long now) {
    int wanted = wanted(workload);
    int ready = ready(workload);
    int added = Math.max(0, known.getExcused() + wanted - known.getWanted());
    int risen = Math.max(0, ready - known.getReady());
    Availability next = Availability.newBuilder(known).setWanted(wanted).setReady(ready).build();
    next.setExcused(Math.min(Math.max(0, added - risen), missing(next)));

    boolean fellShort = missing(known) <= allowance(known.getWanted());
    if (missing(next) <= allowance(wanted)) {
      next.setGraceUntil(0);
    } else if (fellShort || (added > 0 && risen > 0)) {
      next.setGraceUntil(now + GRACE_MILLIS);
    }

    if (now >= known.getRecoveriesUntil() && (missing(known) == 0 || !isCrashLooping(known))) {
      next.setRecoveries(0);
    }
    if (risen > added) {
      boolean first = next.getRecoveries() == 0;
      next.setRecoveries(next.getRecoveries() + risen - added);
      if (first || isCrashLooping(next)) {
        next.setRecoveriesUntil(now + RECOVERIES_MILLIS);
      }
    }
    return next;
  }

  private static boolean isEnough(Availability known, long now) {
    if (!known.getRolledOut() || (known.getReady() == 0 && known.getWanted() > 0)) {
      return false;
    }
    if (isCrashLooping(known)) {
      return missing(known) <= known.getExcused()
          && (now < known.getGraceUntil() || missing(known) <= allowance(known.getWanted()));
    }
    int running = known.getWanted() - known.getExcused();
    return missing(known) <= allowance(known.getWanted())
        || (now < known.getGraceUntil()
            && running - known.getReady() <= Math.max(allowance(running), running / 3));
  }

  /** The Pods whose absence is no fault of the content that is being rolled out. */
  private static int missingBefore(Availability known, long now) {
    if (!known.getRolledOut()) {
      return known.getExcused();
    }
    return isEnough(known, now) ? missing(known) : 0;
  }

  private static boolean hasReachedAllBut(int excused, JsonNode daemonSet) {
    int wanted = wanted(daemonSet);
    int ready = ready(daemonSet);
    int updated =
        Health.updatesOnDelete(daemonSet)
            ? wanted
            : daemonSet.at("/status/updatedNumberScheduled").asInt(0);
    // Only if the two sets overlap is any Pod known to be both new and ready.
    return ready + updated > wanted
        && wanted - Math.min(ready, updated) <= Math.min(excused, allowance(wanted));
  }

  private static boolean isCrashLooping(Availability known) {
    return known.getRecoveries() >= CRASH_LOOP * Math.max(1, allowance(known.getWanted()));
  }

  /** How many Pods may be missing for good, as on nodes that are NotReady. */
  private static int allowance(int wanted) {
    return (wanted + 9) / 10;
  }

  private static int missing(Availability known) {
    return known.getWanted() - known.getReady();
  }

  private static int wanted(JsonNode workload) {
    return isDaemonSet(workload)
        ? workload.at("/status/desiredNumberScheduled").asInt(0)
        : workload.at("/spec/replicas").asInt(1);
  }

  private static int ready(JsonNode workload) {
    String field =
        switch (Json.text(workload, "/kind")) {
          case "DaemonSet" -> "numberAvailable";
          case "StatefulSet" -> "readyReplicas";
          default -> "availableReplicas";
        };
    return Math.min(wanted(workload), workload.path("status").path(field).asInt(0));
  }

  private static boolean isDaemonSet(JsonNode workload) {
    return Json.text(workload, "/kind").equals("DaemonSet");
  }

  /** Not the generation, which an autoscaler raises too. */
  private static String content(JsonNode workload) {
    return Sha256.of(
            Json.array()
                .add(Json.text(workload, "/metadata/uid"))
                .add(workload.at("/metadata/annotations").path(WellKnownKeys.HASH).asString(""))
                .add(workload.at("/spec/template").toString()))
        .substring(0, 16);
  }
}
