package dev.fleetstream.cli.replay;

import dev.fleetstream.cli.client.ServerOption;
import dev.fleetstream.cli.shell.Terminal;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fleetstream export}. */
@Command(
    name = "export",
    description =
        "Save history as an Avro archive, which replay reads with no Kafka and no cluster.")
public final class ExportCommand implements Runnable {
  private final Terminal terminal;
  @Mixin ServerOption server;
  @Mixin LogRangeOptions range;

  @Option(
      names = "--out",
      required = true,
      paramLabel = "FILE",
      description = "Where to write it. An existing file is replaced once the new one is complete.")
  Path out;

  public ExportCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    long records = ArchiveSource.ofServer(server, range.get(), terminal).saveAs(out);
    terminal.result("exported %s records to %s".formatted(records, out));
  }
}
