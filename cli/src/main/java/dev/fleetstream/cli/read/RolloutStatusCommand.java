package dev.fleetstream.cli.read;

import dev.fleetstream.cli.plugin.PluginControls;
import dev.fleetstream.cli.shell.HubOptions;
import dev.fleetstream.cli.shell.Names;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.resource.PluginStatus;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** {@code fleetstream rollout status}. */
@Command(
    name = "status",
    description = "Show a plugin's revisions, its waves, and the clusters that are behind.")
public final class RolloutStatusCommand implements Runnable {
  private final Terminal terminal;

  @Parameters(
      paramLabel = "PLUGIN",
      converter = Names.Resource.class,
      description = "The plugin's name.")
  String name = "";

  @Mixin HubOptions hub;
  @Mixin ServerOption server;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (the default), json or yaml.")
  Format format = Format.table;

  public RolloutStatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    PluginControls plugin = PluginControls.read(hub, name);
    PluginStatus status = plugin.status();
    if (!plugin.isCurrent()) {
      terminal.note("The latest spec has not been taken in yet.");
    }
    JsonNode installations = null;
    try {
      installations =
          new ReadClient(server.address)
              .get("status", Map.of("plugin", name))
              .path("installations");
    } catch (ReadClient.Unavailable e) {
      terminal.note("The stragglers are not listed: " + e.getMessage());
    }
    RolloutView view = new RolloutView(name, status, installations);
    terminal.result(format.render(view.answer(), view::text));
  }
}
