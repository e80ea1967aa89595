package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.Query;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.diff.JsonPatches;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.handover.HelmHandover;
import dev.fleetstream.kube.helm.HelmStorage;
import dev.fleetstream.schemas.json.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/**
 * Gives Helm a release: a record above all that it has, after which those are superseded. A command
 * makes only the next of these writes, so that each has its own audit record.
 */
record RecordRelease(
    HelmHandover handover, String namespace, ApiClient client, Sealing sealing, Writes writes) {
  private static final String SUPERSEDED = "superseded";
  private static final Pattern ENCODED = Pattern.compile("[A-Za-z0-9+/=]{100,}");

  /** A webhook may quote the Secret that it refuses. */
  static String scrub(String message) {
    return ENCODED.matcher(message).replaceAll("[redacted]");
  }

  CompletableFuture<Ending> run() {
    return client
        .list(new Query(secrets(), HelmStorage.selector(handover.name()), false))
        .thenCompose(this::next);
  }

  private CompletableFuture<Ending> next(List<ObjectNode> found) {
    List<ObjectNode> records =
        found.stream().sorted(Comparator.comparingInt(HelmStorage::revision).reversed()).toList();
    Optional<ObjectNode> ours =
        records.stream()
            .filter(
                secret -> HelmRecord.in(secret).filter(record -> record.isOf(handover)).isPresent())
            .findFirst();
    if (ours.isEmpty()) {
      return create(records);
    }
    return records.stream()
        .filter(
            secret ->
                HelmStorage.revision(secret) < HelmStorage.revision(ours.get())
                    && Json.text(secret, "/metadata/labels/status").equals(HelmRecord.DEPLOYED))
        .findFirst()
        .map(this::supersede)
        .orElseGet(() -> completedFuture(Ending.of(Result.Unchanged, null)));
  }

  private CompletableFuture<Ending> create(List<ObjectNode> latestFirst) {
    Optional<ObjectNode> latest = latestFirst.stream().findFirst();
    int revision = Math.max(handover.revision(), latest.map(HelmStorage::revision).orElse(0) + 1);
    String since = latest.flatMap(HelmRecord::in).map(HelmRecord::firstDeployed).orElse("");
    ObjectNode secret =
        Json.object()
            .put("apiVersion", "v1")
            .put("kind", "Secret")
            .put("type", "helm.sh/release.v1");
    secret
        .putObject("metadata")
        .put("name", HelmHandover.secretName(handover.name()) + ".v" + revision)
        .putObject("labels")
        .put("name", handover.name())
        .put("owner", "helm")
        .put("status", HelmRecord.DEPLOYED)
        .put("version", Integer.toString(revision));
    secret
        .putObject("data")
        .put("release", HelmRecord.of(handover, namespace, revision, since, sealing).encoded());
    return writes
        .ofObject(client.create(secrets(), secret).thenApply(sealing::mask))
        .thenApply(created -> Ending.of(Result.Created, created));
  }

  private CompletableFuture<Ending> supersede(ObjectNode secret) {
    // The items of a list have no kind, and would not be masked.
    ObjectNode before = secret.put("apiVersion", "v1").put("kind", "Secret");
    ObjectNode wanted = before.deepCopy();
    wanted.withObject("/metadata/labels").put("status", SUPERSEDED);
    HelmRecord.in(before)
        .ifPresent(
            record ->
                wanted
                    .withObjectProperty("data")
                    .put("release", record.withStatus(SUPERSEDED).encoded()));
    return writes
        .ofObject(
            client
                .patch(
                    secrets().named(Json.text(before, "/metadata/name")),
                    Target.fencedBy(before, JsonPatches.between(before, wanted)))
                .thenApply(sealing::mask))
        .thenApply(
            after ->
                Ending.of(Result.Configured, after)
                    .withDiff(ObjectDiff.between(sealing.mask(before), after)));
  }

  private ApiPath secrets() {
    return ApiPath.SECRETS.in(namespace);
  }
}
