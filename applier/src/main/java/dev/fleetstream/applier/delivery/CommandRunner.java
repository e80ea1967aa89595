package dev.fleetstream.applier.delivery;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Outcome;
import java.util.concurrent.CompletableFuture;

/** Carries out one command. */
@FunctionalInterface
public interface CommandRunner {
  /** Must not block, and reports a failure as an outcome. */
  CompletableFuture<Outcome> run(Command command);
}
