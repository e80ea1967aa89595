package dev.fleetstream.applier.actions;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.access.secrets.OpenedManifest;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.applier.apply.LenientManifest;
import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.applier.requests.WriteTracker;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.handover.HelmHandover;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Turns a command into its outcome, whatever goes wrong on the way. */
public final class CommandExecutor {
  private static final Logger LOG = LoggerFactory.getLogger(CommandExecutor.class);

  private final ClientCache clients;
  private final Sealing sealing;
  private final Duration timeout;

  /**
   * @param timeout a cluster that leaves a request unanswered for this long is unreachable
   */
  public CommandExecutor(Connections connections, Sealing sealing, Duration timeout) {
    this.clients = new ClientCache(connections);
    this.sealing = sealing;
    this.timeout = timeout;
  }

  public CompletableFuture<Outcome> run(Command command) {
    return completedFuture(command)
        .thenCompose(this::dispatch)
        .exceptionally(error -> failed(command, error, UnaryOperator.identity()));
  }

  private CompletableFuture<Outcome> dispatch(Command command) {
    return switch (command.getHeader().getAction()) {
      case Apply -> {
        OpenedManifest manifest = manifest(command);
        yield perform(
            command,
            manifest,
            target ->
                leniently(
                    command,
                    manifest.object(),
                    target,
                    (body, at) -> new ApplyAction(command, body, at).run()));
      }
      case Inspect -> {
        OpenedManifest manifest = command.getBody() == null ? null : manifest(command);
        ObjectNode wanted = manifest == null ? null : manifest.object();
        yield perform(
            command,
            manifest,
            target ->
                wanted == null
                    ? new InspectAction(command, null, target).run()
                    : leniently(
                        command,
                        wanted,
                        target,
                        (body, at) -> new InspectAction(command, body, at).run()));
      }
      case Patch -> {
        JsonNode operations = body(command);
        yield perform(
            command,
            null,
            target ->
                command.getUid() == null
                    ? new PatchAction(command, operations, target).run()
                    : new FencedPatchAction(command, operations, target).run());
      }
      case Delete, Evict ->
          perform(command, null, target -> new DeleteAction(command, target).run());
      case Release -> perform(command, null, target -> new ReleaseAction(command, target).run());
      case RecordRelease -> {
        HelmHandover handover = Json.bind(body(command), HelmHandover.class);
        yield request(
            command,
            RecordReleaseAction::scrub,
            (client, writes) ->
                new RecordReleaseAction(
                        handover,
                        command.getHeader().getObject().getNamespace(),
                        client.as(command.getAccount()).withFieldManager(HelmKeys.FIELD_MANAGER),
                        sealing,
                        writes)
                    .run()
                    .thenApply(result -> result.toOutcome(command.getHeader())));
      }
      default ->
          throw new FleetstreamException(
              "this applier cannot carry out the action %s. Upgrade it to the reconciler's release."
                  .formatted(command.getHeader().getAction()));
    };
  }

  private static CompletableFuture<CommandResult> leniently(
      Command command,
      ObjectNode manifest,
      TargetObject target,
      BiFunction<ObjectNode, TargetObject, CompletableFuture<CommandResult>> action) {
    return action
        .apply(manifest, target)
        .exceptionallyCompose(
            error ->
                command.getLenient()
                    ? LenientManifest.after(error, manifest, target)
                        .thenCompose(
                            found ->
                                action
                                    .apply(found.manifest(), target.with(found.duplicates()))
                                    .thenApply(result -> result.withWarnings(found.warnings())))
                    : failedFuture(error));
  }

  private CompletableFuture<Outcome> perform(
      Command command,
      @Nullable OpenedManifest manifest,
      Function<TargetObject, CompletableFuture<CommandResult>> action) {
    return request(
        command,
        manifest == null ? UnaryOperator.identity() : manifest::scrub,
        (client, writes) -> {
          TargetObject target = new TargetObject(command, client, sealing, writes);
          CompletableFuture<Outcome> outcome =
              action.apply(target).thenApply(result -> result.toOutcome(command.getHeader()));
          return command.getSealValues() ? outcome.thenCompose(target::withSealedValues) : outcome;
        });
  }

  private CompletableFuture<Outcome> request(
      Command command,
      UnaryOperator<String> scrub,
      BiFunction<ApiClient, WriteTracker, CompletableFuture<Outcome>> action) {
    WriteTracker writes = new WriteTracker();
    return clients
        .get(command.getConnection())
        .thenCompose(
            client ->
                action.apply(
                    client
                        .withTimeout(timeout)
                        .withWarnings(warning -> writes.warned(scrub.apply(warning))),
                    writes))
        .exceptionally(error -> failed(command, error, scrub))
        .thenApply(writes::addTo);
  }

  private OpenedManifest manifest(Command command) {
    if (body(command) instanceof ObjectNode manifest && manifest.path("metadata").isObject()) {
      return sealing.open(manifest);
    }
    throw new FleetstreamException("the command's body is not a manifest with metadata");
  }

  private static JsonNode body(Command command) {
    if (command.getBody() == null) {
      throw new FleetstreamException("the command has no body");
    }
    try {
      return Json.parse(command.getBody());
    } catch (JacksonException quotesTheText) {
      throw new FleetstreamException("the command's body is not JSON");
    }
  }

  private Outcome failed(Command command, Throwable error, UnaryOperator<String> scrub) {
    CommandHeader header = command.getHeader();
    Failure failure = ApiErrors.describe(error, scrub);
    if (ApiErrors.isRbacDenial(error)
        && (command.getAccount() != null || !command.getOtherAccounts().isEmpty())) {
      failure.setMessage(failure.getMessage() + ". Grant it, or remove spec.serviceAccount");
    }
    if (failure.getKind() == FailureKind.Unreachable) {
      clients.invalidate(command.getConnection());
    }
    if (!(Futures.cause(error) instanceof FleetstreamException)) {
      // The original's message, and those of its causes, have not been scrubbed.
      Throwable scrubbed = new IllegalStateException(failure.getMessage());
      scrubbed.setStackTrace(Futures.cause(error).getStackTrace());
      LOG.error(
          "{}: {} of {} met an unexpected error",
          header.getCluster(),
          header.getAction(),
          ObjectRefs.describe(header.getObject()),
          scrubbed);
    }
    return Outcome.newBuilder()
        .setCommand(header)
        .setResult(Result.Failed)
        .setFailure(failure)
        .setTime(System.currentTimeMillis())
        .build();
  }
}
