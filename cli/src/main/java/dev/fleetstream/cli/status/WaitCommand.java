package dev.fleetstream.cli.status;

import dev.fleetstream.cli.client.ReadOptions;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.options.Times;
import dev.fleetstream.cli.shell.Terminal;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fleetstream wait}. */
@Command(name = "wait", description = "Wait for the hub's current spec to reach a state.")
public final class WaitCommand implements Runnable {
  private final Terminal terminal;
  @Mixin ReadOptions options;
  @Mixin HubOptions hub;

  @Option(
      names = "--for",
      required = true,
      paramLabel = "STATE",
      description = "Applied or Healthy. Healthy implies Applied.")
  AwaitedState goal;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      converter = Times.Length.class,
      description = "When to give up. Default: 60s. With 0, it looks once.")
  Duration timeout = Duration.ofSeconds(60);

  public WaitCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    UncheckedSources sources = new UncheckedSources(hub, terminal);
    boolean mayWait = timeout.compareTo(UncheckedSources.SETTLE.multipliedBy(2)) > 0;
    StatusReport report =
        new Waiter(options.server.client(), terminal::note, () -> {})
            .await(options.scope(), goal, timeout, found -> sources.obstacles(found, mayWait));
    options.output.format.print(
        terminal, options.output.format.render(report.answer(), report::table));
  }
}
