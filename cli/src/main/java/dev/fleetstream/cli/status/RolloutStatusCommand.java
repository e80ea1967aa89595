package dev.fleetstream.cli.status;

import dev.fleetstream.cli.client.ReadClient;
import dev.fleetstream.cli.client.ServerOption;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.options.Names;
import dev.fleetstream.cli.output.OutputOption;
import dev.fleetstream.cli.plugin.PluginControls;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** {@code fleetstream rollout status}. */
@Command(
    name = "status",
    description = "Show a plugin's revisions, its waves, and the clusters that are behind.",
    footer = {
      "",
      "It asks the hub itself if --kubeconfig or --context is given, or the server is away."
    })
public final class RolloutStatusCommand implements Runnable {
  private final Terminal terminal;

  @Parameters(
      paramLabel = "PLUGIN",
      converter = Names.Resource.class,
      description = "The plugin's name.")
  String name = "";

  @Mixin HubOptions hub;
  @Mixin ServerOption server;

  @Mixin OutputOption output;

  public RolloutStatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    PluginStatus status = hub.isNamed() ? fromHub() : fromServer();
    JsonNode installations = null;
    try {
      installations = server.client().get("status", Map.of("plugin", name)).path("installations");
    } catch (ReadClient.Unavailable e) {
      terminal.note("The stragglers are not listed: " + e.getMessage());
    }
    RolloutView view = new RolloutView(name, status, installations);
    output.format.print(terminal, output.format.render(view.answer(), view::text));
  }

  /** It needs no kubeconfig, and starts far sooner than a client for the hub. */
  private PluginStatus fromServer() {
    JsonNode answer;
    try {
      answer = server.client().get("plugin", Map.of("plugin", name));
    } catch (ReadClient.Unavailable e) {
      return fromHub();
    }
    if (!answer.path("rollout").isObject()) {
      throw PluginControls.noRevision(name);
    }
    noteUnless(answer.path("current").asBoolean(false));
    return Json.bind(answer, PluginStatus.class);
  }

  private PluginStatus fromHub() {
    PluginControls plugin = PluginControls.read(hub, name);
    noteUnless(plugin.isCurrent());
    return plugin.status();
  }

  private void noteUnless(boolean current) {
    if (!current) {
      terminal.note("The latest spec has not been taken in yet.");
    }
  }
}
