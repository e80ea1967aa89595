package dev.fleetstream.cli.run;

import dev.fleetstream.cli.options.Times;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The flags of the commands that run the topology. */
public final class CheckpointOptions {
  public static final Duration DAILY = Duration.ofDays(1);

  @Option(
      names = "--checkpoint-every",
      paramLabel = "DURATION",
      converter = Times.Length.class,
      description = "How often the state is copied for replay, export and plan. Default: 1d.")
  Duration every = DAILY;
}
