package dev.fleetstream.cli.replay;

import dev.fleetstream.cli.options.Names;
import dev.fleetstream.cli.options.Times;
import dev.fleetstream.history.replay.archive.LogRange;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags that choose a part of history. */
final class LogRangeOptions {
  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      converter = Names.Resource.class,
      description = "Only this cluster's events, and the hub's.")
  @Nullable String cluster;

  @Option(
      names = "--since",
      paramLabel = "T",
      converter = Times.PointInTime.class,
      description =
          "Start at the last checkpoint before this time, such as 10m, 14:30 or 2025-01-31.")
  @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "T",
      converter = Times.PointInTime.class,
      description = "Stop at this time.")
  @Nullable Instant until;

  LogRange get() {
    Times.requireOrdered(command.commandLine(), since, until);
    return new LogRange(cluster, since, until);
  }
}
