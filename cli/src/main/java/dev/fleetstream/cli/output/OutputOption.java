package dev.fleetstream.cli.output;

import picocli.CommandLine.Option;

/** The flag that chooses how a result is printed. */
public final class OutputOption {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (the default), json or yaml.")
  public OutputFormat format = OutputFormat.table;
}
