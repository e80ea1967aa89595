package dev.fleetstream.decide.health;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The kstatus conventions for the built-in kinds, and the Ready condition for all others. */
public final class Health {
  private Health() {}

  /** Why the object is not healthy yet; empty if it is, or if it has no way to say. */
  public static Optional<String> problem(JsonNode object) {
    return staleness(object).or(() -> byKind(object));
  }

  /** Says so if the status describes an earlier generation. */
  public static Optional<String> staleness(JsonNode object) {
    long generation = number(object, "/metadata/generation");
    return Stream.concat(Stream.of(object.path("status")), condition(object, "Ready").stream())
        .map(holder -> holder.path("observedGeneration"))
        .filter(observed -> observed.isNumber() && observed.asLong() < generation)
        .findFirst()
        .map(old -> "its controller has not seen the latest change");
  }

  /**
   * Whether it is a PersistentVolumeClaim that names no volume, and for which no Pod has been
   * scheduled.
   */
  public static boolean isUnusedPvc(JsonNode object) {
    return groupAndKind(object).equals("/PersistentVolumeClaim")
        && Json.text(object, "/spec/volumeName").isEmpty()
        && !object.at("/metadata/annotations").has("volume.kubernetes.io/selected-node");
  }

  /** Whether it is a workload that replaces its Pods when their template changes. */
  public static boolean rollsOut(ObjectRef ref) {
    return ObjectRefs.group(ref.getApiVersion()).equals("apps")
        && !ref.getKind().equals("ReplicaSet");
  }

  /** Whether such a workload is healthy, and has no Pod of an earlier template. */
  public static boolean hasRolledOut(JsonNode object) {
    return problem(object).isEmpty()
        && number(object, "/status/updatedReplicas") >= number(object, "/status/replicas")
        && number(object, "/status/updatedNumberScheduled")
            >= number(object, "/status/currentNumberScheduled");
  }

  /** Helm waits for a hook to end if it is a Job or a Pod, and for no other. */
  public static Optional<String> ofHelmHook(JsonNode object) {
    return switch (groupAndKind(object)) {
      case "batch/Job" -> job(object);
      case "/Pod" ->
          Optional.of("it is " + object.at("/status/phase").asString("Pending"))
              .filter(phase -> !phase.endsWith("Succeeded"));
      default -> Optional.empty();
    };
  }

  /** Whether it is a Job or a Pod that has ended badly. */
  public static boolean hasFailed(JsonNode object) {
    return switch (groupAndKind(object)) {
      case "batch/Job" -> holds(object, "Failed");
      case "/Pod" -> Json.text(object, "/status/phase").equals("Failed");
      default -> false;
    };
  }

  private static Optional<String> byKind(JsonNode object) {
    return switch (groupAndKind(object)) {
      case "apps/Deployment" ->
          replicas(object, "availableReplicas").map(why -> why + stall(object));
      case "apps/ReplicaSet" ->
          shortfall(object, "availableReplicas").map(why -> why + stall(object));
      case "/PersistentVolumeClaim" ->
          Optional.of("it is not bound")
              .filter(unused -> !Json.text(object, "/status/phase").equals("Bound"));
      case "/Service" ->
          Optional.of("it has no cluster IP")
              .filter(
                  unused ->
                      Json.text(object, "/spec/type").equals("LoadBalancer")
                          && Json.text(object, "/spec/clusterIP").isEmpty());
      case "apps/StatefulSet" -> replicas(object, "readyReplicas");

      case "apps/DaemonSet" -> daemons(object);
      case "batch/Job" -> job(object);
      case "/Pod" ->
          Json.text(object, "/status/phase").equals("Succeeded")
              ? Optional.empty()
              : needs(object, "Ready");
      case "apiextensions.k8s.io/CustomResourceDefinition" -> needs(object, "Established");
      case "apiregistration.k8s.io/APIService" -> needs(object, "Available");
      default ->
          Stream.of("Stalled", "Reconciling")
              .filter(type -> holds(object, type))
              .findFirst()
              .map(type -> "it is " + type + detail(object, type))
              .or(
                  () ->
                      condition(object, "Ready").isPresent()
                          ? needs(object, "Ready")
                          : Optional.empty());
    };
  }

  /** Whether the server refuses its Pods, as for a quota or Pod Security. */
  static boolean cannotCreatePods(JsonNode object) {
    return holds(object, "ReplicaFailure");
  }

  private static String stall(JsonNode object) {
    if (cannotCreatePods(object)) {
      return detail(object, "ReplicaFailure");
    }
    return condition(object, "Progressing")
            .filter(c -> Json.text(c, "/status").equals("False"))
            .isPresent()
        ? detail(object, "Progressing")
        : "";
  }

  private static Optional<String> shortfall(JsonNode object, String readyField) {
    long wanted = object.at("/spec/replicas").asLong(1);
    long ready = number(object, "/status/" + readyField);
    return ready < wanted
        ? Optional.of(ready + " of " + wanted + " replicas are ready")
        : Optional.empty();
  }

  /** Whether this is a finished Job that will delete itself, and so must not be put back. */
  public static boolean hasRunToEnd(JsonNode object) {
    return deletesItself(object) && (holds(object, "Complete") || holds(object, "Failed"));
  }

  public static boolean deletesItself(JsonNode object) {
    return groupAndKind(object).equals("batch/Job")
        && object.at("/spec/ttlSecondsAfterFinished").isNumber();
  }

  private static Optional<String> replicas(JsonNode object, String readyField) {
    long wanted = object.at("/spec/replicas").asLong(1);
    long updated = number(object, "/status/updatedReplicas");
    long heldBack = number(object, "/spec/updateStrategy/rollingUpdate/partition");
    Optional<String> shortfall = shortfall(object, readyField);
    if (shortfall.isPresent()) {
      return shortfall;
    }
    if (updated < wanted - heldBack && !updatesOnDelete(object)) {
      return Optional.of(updated + " of " + wanted + " replicas are up to date");
    }
    return number(object, "/status/replicas") > wanted
        ? Optional.of("old replicas are still running")
        : Optional.empty();
  }

  private static Optional<String> daemons(JsonNode object) {
    if (!object.at("/status/observedGeneration").isNumber()) {
      return Optional.of("its controller has not seen it");
    }
    long wanted = number(object, "/status/desiredNumberScheduled");
    long ready = number(object, "/status/numberAvailable");
    if (!updatesOnDelete(object)) {
      ready = Math.min(ready, number(object, "/status/updatedNumberScheduled"));
    }
    return ready < wanted
        ? Optional.of(ready + " of " + wanted + " Pods are ready and up to date")
        : Optional.empty();
  }

  private static Optional<String> job(JsonNode object) {
    if (holds(object, "Failed")) {
      return Optional.of("it has failed" + detail(object, "Failed"));
    }
    return holds(object, "Complete") || object.at("/spec/suspend").asBoolean(false)
        ? Optional.empty()
        : Optional.of("it has not completed");
  }

  private static Optional<String> needs(JsonNode object, String type) {
    return holds(object, type)
        ? Optional.empty()
        : Optional.of("it is not " + type + detail(object, type));
  }

  private static String detail(JsonNode object, String type) {
    return condition(object, type)
        .map(condition -> Json.text(condition, "/message"))
        .filter(message -> !message.isEmpty())
        .map(message -> ": " + message)
        .orElse("");
  }

  private static boolean holds(JsonNode object, String type) {
    return condition(object, type).filter(c -> Json.text(c, "/status").equals("True")).isPresent();
  }

  private static Optional<JsonNode> condition(JsonNode object, String type) {
    return object
        .at("/status/conditions")
        .valueStream()
        .filter(c -> Json.text(c, "/type").equals(type))
        .findFirst();
  }

  static boolean updatesOnDelete(JsonNode object) {
    return Json.text(object, "/spec/updateStrategy/type").equals("OnDelete");
  }

  private static long number(JsonNode object, String pointer) {
    return object.at(pointer).asLong(0);
  }

  private static String groupAndKind(JsonNode object) {
    return ObjectRefs.group(Json.text(object, "/apiVersion")) + "/" + Json.text(object, "/kind");
  }
}
