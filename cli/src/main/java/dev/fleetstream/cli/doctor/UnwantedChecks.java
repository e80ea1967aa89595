package dev.fleetstream.cli.doctor;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Discovery;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.Check;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.resource.status.ClusterStatus.UnwantedObjects;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** Looks for objects on one member that have Fleetstream's label, and that no plugin wants. */
final class UnwantedChecks {

  private static final int EXAMPLES = 5;
  private static final String REMEDY =
      "Add them to a plugin, or keep them as your own by removing the label "
          + WellKnownKeys.MANAGED
          + ".";

  private final JsonNode cluster;
  private final String subject;
  private final List<String> found = new ArrayList<>();
  private final List<String> unlisted = new ArrayList<>();

  UnwantedChecks(JsonNode cluster) {
    this.cluster = cluster;
    this.subject = "objects on " + Json.text(cluster, "/metadata/name");
  }

  /** What the services report, which covers the kinds that they watch. */
  List<Check> reported() {
    JsonNode unwanted = cluster.at("/status/unwanted");
    return unwanted.isObject()
        ? List.of(
            Check.warning(
                subject,
                "marked, but no plugin wants them: "
                    + Json.bind(unwanted, UnwantedObjects.class).asText(),
                REMEDY))
        : List.of();
  }

  /** Lists the label in each of the other kinds, one after the other. */
  CompletableFuture<List<Check>> search(ApiClient client) {
    return client
        .discovery()
        .thenCompose(served -> listAll(client, served).handle((done, failure) -> findings()));
  }

  private CompletableFuture<Boolean> listAll(ApiClient client, Discovery served) {
    Set<String> covered = new HashSet<>();
    cluster.at("/status/kinds").forEach(kind -> covered.add(kind.asString()));
    CompletableFuture<Boolean> all = completedFuture(true);
    for (ApiResource api : served.apis()) {
      if (covered.add(kind(api))) {
        all = all.thenCompose(previous -> list(client, api));
      }
    }
    return all;
  }

  private CompletableFuture<Boolean> list(ApiClient client, ApiResource api) {
    ApiPath path = ApiPath.of(api.getApiVersion(), api.getResource());
    // Counts as unlisted until the answer arrives, so that a member that stops answering is
    // reported.
    unlisted.add(kind(api));
    return client
        .list(new Query(path, WellKnownKeys.MANAGED + "=true", true))
        .thenApply(
            items -> {
              items.stream()
                  .filter(item -> Ownership.isMarked(api.getKind(), item))
                  .forEach(item -> found.add(describe(api, item)));
              return unlisted.remove(kind(api));
            })
        .exceptionallyCompose(
            failure ->
                Futures.cause(failure) instanceof StatusException
                    ? completedFuture(false)
                    : failedFuture(failure));
  }

  private List<Check> findings() {
    List<Check> checks = new ArrayList<>();
    if (!found.isEmpty()) {
      boolean applied =
          Json.text(MemberChecks.condition(cluster, "Applied"), "/status").equals("True");
      checks.add(
          Check.warning(
              subject,
              "marked, but of kinds that no plugin has there: " + some(found),
              applied ? REMEDY : "Wait for its plugins to be applied, as one may want them."));
    }
    if (!unlisted.isEmpty()) {
      checks.add(
          Check.warning(
              subject,
              "the search for marked objects is incomplete, as it could not list " + some(unlisted),
              "Check the network, and that its credentials may list each kind that plugins have had."));
    }
    return checks;
  }

  private static String some(List<String> names) {
    return new UnwantedObjects(names.size(), names.stream().limit(EXAMPLES).toList()).asText();
  }

  private static String kind(ApiResource api) {
    return ObjectRefs.qualifiedKind(api.getApiVersion(), api.getKind());
  }

  private static String describe(ApiResource api, JsonNode item) {
    return ObjectRefs.describe(
        new ObjectRef(
            api.getApiVersion(),
            api.getKind(),
            Json.text(item, "/metadata/namespace"),
            Json.text(item, "/metadata/name")));
  }
}
