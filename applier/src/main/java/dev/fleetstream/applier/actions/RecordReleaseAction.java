package dev.fleetstream.applier.actions;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.FencedPatch;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.applier.requests.WriteTracker;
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
 * Hands a Helm release over to Helm: it writes a record with the next revision, and then marks the
 * earlier ones as superseded. A command makes only the next of these writes, so that each has its
 * own audit record.
 */
record RecordReleaseAction(
    HelmHandover handover,
    String namespace,
    ApiClient client,
    Sealing sealing,
    WriteTracker writes) {
  private static final String SUPERSEDED = "superseded";
  private static final Pattern ENCODED = Pattern.compile("[A-Za-z0-9+/=]{100,}");

  /** A webhook may quote the Secret that it refuses. */
  static String scrub(String message) {
    return ENCODED.matcher(message).replaceAll("[redacted]");
  }

  CompletableFuture<CommandResult> run() {
    return client
        .list(new Query(secrets(), HelmStorage.selector(handover.name()), false))
        .thenCompose(this::next);
  }

  private CompletableFuture<CommandResult> next(List<ObjectNode> found) {
    List<ObjectNode> records =
        found.stream().sorted(Comparator.comparingInt(HelmStorage::revision).reversed()).toList();
    Optional<ObjectNode> ours =
        records.stream()
            .filter(
                secret ->
                    HelmReleaseRecord.in(secret)
                        .filter(record -> record.isOf(handover))
                        .isPresent())
            .findFirst();
    if (ours.isEmpty()) {
      return create(records);
    }
    return records.stream()
        .filter(
            secret ->
                HelmStorage.revision(secret) < HelmStorage.revision(ours.get())
                    && Json.text(secret, "/metadata/labels/status")
                        .equals(HelmReleaseRecord.DEPLOYED))
        .findFirst()
        .map(this::supersede)
        .orElseGet(() -> completedFuture(CommandResult.of(Result.Unchanged, null)));
  }

  private CompletableFuture<CommandResult> create(List<ObjectNode> latestFirst) {
    Optional<ObjectNode> latest = latestFirst.stream().findFirst();
    int revision = Math.max(handover.revision(), latest.map(HelmStorage::revision).orElse(0) + 1);
    String since =
        latest.flatMap(HelmReleaseRecord::in).map(HelmReleaseRecord::firstDeployed).orElse("");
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
        .put("status", HelmReleaseRecord.DEPLOYED)
        .put("version", Integer.toString(revision));
    secret
        .putObject("data")
        .put(
            "release",
            HelmReleaseRecord.of(handover, namespace, revision, since, sealing).encoded());
    return writes
        .ofObject(client.create(secrets(), secret).thenApply(sealing::mask))
        .thenApply(created -> CommandResult.of(Result.Created, created));
  }

  private CompletableFuture<CommandResult> supersede(ObjectNode secret) {
    // The items of a list have no kind, and would not be masked.
    ObjectNode before = secret.put("apiVersion", "v1").put("kind", "Secret");
    ObjectNode wanted = before.deepCopy();
    wanted.withObject("/metadata/labels").put("status", SUPERSEDED);
    HelmReleaseRecord.in(before)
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
                    FencedPatch.of(before).addAll(JsonPatches.between(before, wanted)))
                .thenApply(sealing::mask))
        .thenApply(
            after ->
                CommandResult.of(Result.Configured, after)
                    .withDiff(ObjectDiff.between(sealing.mask(before), after)));
  }

  private ApiPath secrets() {
    return ApiPath.SECRETS.in(namespace);
  }
}
