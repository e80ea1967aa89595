package dev.fleetstream.cli.status;

import dev.fleetstream.cli.client.ReadOptions;
import dev.fleetstream.cli.output.OutputFormat;
import dev.fleetstream.cli.shell.Terminal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fleetstream status}. */
@Command(name = "status", description = "Show the state of each plugin on each cluster.")
public final class StatusCommand implements Runnable {
  private final Terminal terminal;
  @Mixin ReadOptions options;

  public StatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    StatusReport report = new StatusReport(options.server.client().get("status", options.scope()));
    if (options.output.format == OutputFormat.table && report.installations().isEmpty()) {
      terminal.note(
          options.scope().isEmpty()
              ? "Nothing is installed yet. See `fleetstream cluster add` and `fleetstream plugin apply`."
              : "No installation matches.");
    }
    String text = options.output.format.render(report.answer(), report::table);
    if (!text.isEmpty()) {
      options.output.format.print(terminal, text);
    }
  }
}
