package dev.fleetstream.applier.actions;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.applier.apply.DryRunDiff;
import dev.fleetstream.applier.apply.OwnershipTakeover;
import dev.fleetstream.applier.apply.SparedFields;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads an object, and what applying the manifest would change in it. It never writes. */
record InspectAction(Command command, @Nullable ObjectNode manifest, TargetObject target) {
  CompletableFuture<CommandResult> run() {
    return target.read().thenCompose(live -> compare(live.orElse(null)));
  }

  private CompletableFuture<CommandResult> compare(@Nullable JsonNode live) {
    CommandResult seen = CommandResult.of(Result.Unchanged, live);
    if (live == null || manifest == null) {
      return completedFuture(seen);
    }
    OwnershipTakeover takeover =
        new OwnershipTakeover(
            command.getPredecessors(), new SparedFields(command, manifest), target);
    return DryRunDiff.of(manifest, live, target, takeover)
        .thenApply(dryRun -> seen.withDiff(dryRun.changes()));
  }
}
