package dev.fleetstream.cli.read;

import java.net.URI;
import picocli.CommandLine.Option;

/** For the commands that do not take all of {@link ReadOptions}. */
final class ServerOption {
  @Option(
      names = "--server",
      paramLabel = "URL",
      converter = ReadOptions.Server.class,
      description = "Where up, demo or console listens. Default: http://127.0.0.1:8420.")
  URI address = URI.create("http://127.0.0.1:8420");
}
