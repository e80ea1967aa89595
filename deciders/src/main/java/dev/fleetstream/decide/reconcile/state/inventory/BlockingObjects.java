package dev.fleetstream.decide.reconcile.state.inventory;

import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Finds the dropped object that holds what a new one needs, such as an address, a port or a host.
 * It is deleted first, whereas other dropped objects go only once the new ones are in place.
 */
public record BlockingObjects(ClusterTables tables, Inventory inventory) {
  /** How API servers and admission webhooks say that something is another object's. */
  private static final Pattern TAKEN =
      Pattern.compile("(?i)\\b(already|in use|taken|conflicts?|claimed|must be unique)\\b");

  /** The fields whose value only one object of a kind can have, as paths with * for each item. */
  private static final List<String> EXCLUSIVE =
      List.of(
          "spec/clusterIP",
          "spec/clusterIPs/*",
          "spec/ports/*/nodePort",
          "spec/healthCheckNodePort",
          "spec/loadBalancerIP",
          "spec/externalIPs/*",
          "spec/rules/*/host",
          "spec/host",
          "spec/hosts/*",
          "spec/hostnames/*");

  public static boolean isTaken(Failure failure) {
    return TAKEN.matcher(failure.getMessage()).find();
  }

  /** Returns whether objects that nobody wants stand in the way, and will now go. */
  public boolean clearWayFor(TrackedObject wanted, Failure failure) {
    if (!isTaken(failure)) {
      return false;
    }
    ObjectRef ref = wanted.getRef();
    String id = Identity.of(ref);
    String kind = Identity.groupAndKind(ref.getApiVersion(), ref.getKind()) + "/";
    Set<String> needed =
        exclusive(tables.manifests.under(Claims.primary(wanted).getPlugin()).require(id));
    List<TrackedObject> blockers =
        tables.installations.ids().stream()
            .flatMap(plugin -> tables.conditions.droppedBy(plugin).stream())
            .filter(old -> old.startsWith(kind) && tables.live.has(old))
            .distinct()
            .map(tables::object)
            .filter(
                old ->
                    isNamedIn(failure, old.getRef(), ref)
                        || !Collections.disjoint(
                            needed, exclusive(tables.live.require(Identity.of(old.getRef())))))
            .toList();
    for (TrackedObject old : blockers) {
      tables.note(ReconcileReason.DeletedFirst.with(ObjectRefs.describe(ref)), old);
      inventory.deleteFirst(old, wanted);
    }
    return !blockers.isEmpty();
  }

  /** A refusal also quotes the name of the object that it refuses. */
  private static boolean isNamedIn(Failure failure, ObjectRef old, ObjectRef refused) {
    String name =
        old.getName().equals(refused.getName())
            ? old.getNamespace() + "/" + old.getName()
            : old.getName();
    return Pattern.compile(
            "(?i)("
                + Pattern.quote(old.getKind())
                + "|by|in|with) \"?([-\\w]+/)?"
                + Pattern.quote(name)
                + "(?![-\\w]|\\.\\w)")
        .matcher(failure.getMessage())
        .find();
  }

  private static Set<String> exclusive(JsonNode json) {
    Set<String> values = new HashSet<>();
    for (String path : EXCLUSIVE) {
      Stream<JsonNode> nodes = Stream.of(json);
      for (String step : path.split("/", -1)) {
        nodes =
            step.equals("*")
                ? nodes.flatMap(JsonNode::valueStream)
                : nodes.map(node -> node.path(step));
      }
      nodes.filter(JsonNode::isValueNode).forEach(value -> values.add(value.asString("")));
    }
    values.removeAll(List.of("", "0", "None"));
    return values;
  }
}
