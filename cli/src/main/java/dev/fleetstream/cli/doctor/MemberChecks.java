package dev.fleetstream.cli.doctor;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.SupportedVersions;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.schemas.Check;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.ClusterSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reaches each member with its own credentials, from here. */
record MemberChecks(Connections connections) {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final Duration VERSION_TIMEOUT = Duration.ofSeconds(3);
  private static final int AT_ONCE = 32;
  private static final List<Permission> PERMISSIONS =
      Permission.to("get,list,watch,create,patch,delete", "*", "*", "");

  List<Check> run(List<ObjectNode> clusters) {
    if (clusters.isEmpty()) {
      return List.of(Check.warning("members", "there are none", "Run `fleetstream cluster add`."));
    }
    List<Check> checks = new ArrayList<>();
    for (int from = 0; from < clusters.size(); from += AT_ONCE) {
      clusters.stream()
          .skip(from)
          .limit(AT_ONCE)
          .map(this::checkWithObjects)
          .toList()
          .forEach(some -> checks.addAll(some.join()));
    }
    return checks;
  }

  static JsonNode condition(JsonNode resource, String type) {
    return resource
        .at("/status/conditions")
        .valueStream()
        .filter(each -> Json.text(each, "/type").equals(type))
        .findFirst()
        .orElse(Json.object());
  }

  /** What the services report of its objects, and a search for more if it answers here. */
  private CompletableFuture<List<Check>> checkWithObjects(ObjectNode cluster) {
    UnwantedChecks objects = new UnwantedChecks(cluster);
    return checkVersion(cluster)
        .thenCompose(
            old -> old.map(CompletableFuture::completedFuture).orElseGet(() -> check(cluster)))
        .thenCombine(
            connections
                .client(ClusterSpec.connectionOf(cluster))
                .thenCompose(client -> objects.search(client.withTimeout(TIMEOUT)))
                .exceptionally(unreachable -> List.of()),
            (member, found) ->
                Stream.of(List.of(member), objects.reported(), found)
                    .flatMap(List::stream)
                    .toList());
  }

  /** The server is asked first, as the services may never have got a version from an old one. */
  private CompletableFuture<Optional<Check>> checkVersion(ObjectNode cluster) {
    String subject = "member " + Json.text(cluster, "/metadata/name");
    return connections
        .client(ClusterSpec.connectionOf(cluster))
        .thenCompose(client -> client.withTimeout(VERSION_TIMEOUT).version())
        .exceptionally(unreachable -> Json.text(cluster, "/status/version"))
        .thenApply(SupportedVersions::problem)
        .thenApply(
            old -> old.map(problem -> Check.failed(subject, problem, "Upgrade the cluster.")));
  }

  private CompletableFuture<Check> check(ObjectNode cluster) {
    String name = Json.text(cluster, "/metadata/name");
    String subject = "member " + name;
    JsonNode reachable = condition(cluster, "Reachable");
    boolean seen = Json.text(reachable, "/status").equals("True");
    return connections
        .client(ClusterSpec.connectionOf(cluster))
        .thenCompose(client -> Permission.missing(client.withTimeout(TIMEOUT), PERMISSIONS))
        .handle(
            (missing, failure) -> {
              if (failure != null) {
                return seen
                    ? Check.warning(
                        subject,
                        "the services last said that they reach it, but from here: "
                            + Futures.message(failure),
                        "Run doctor where the services run, and with their --allow-exec.")
                    : Check.failed(subject, Futures.message(failure), remedy(cluster));
              }
              if (!seen) {
                return Check.failed(
                    subject,
                    "it answers here, but of the services the hub says: "
                        + reachable.path("message").asString("nothing yet"),
                    "Check that they run, and their network and --allow-exec.");
              }
              return missing.isEmpty()
                  ? Check.passed(
                      subject, Json.text(cluster, "/status/version") + ", with access to all kinds")
                  : Check.warning(
                      subject,
                      "its credentials may not " + Permission.describe(missing),
                      "Make sure that they cover each kind that its plugins have or hook.");
            });
  }

  private static String remedy(ObjectNode cluster) {
    String add = "`fleetstream cluster add " + Json.text(cluster, "/metadata/name");
    if (cluster.at("/spec/connection/agent").asBoolean(false)) {
      return "Check that a gateway runs, and see `kubectl -n fleetstream-agent logs deploy/fleetstream-agent` in the member. For a new manifest, run "
          + add
          + " --agent --gateway URL`.";
    }
    return cluster.at("/metadata/annotations").has(WellKnownKeys.ONBOARDED)
        ? "Check the network, and the cluster's state in Cluster API."
        : "Check the network. For new credentials, run " + add + "` again.";
  }
}
