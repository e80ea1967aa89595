package dev.fleetstream.cli.key;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.revision.RolloutRecord;
import dev.fleetstream.sources.store.SealingKeyUse;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code fleetstream key reset}. */
@Command(
    name = "reset",
    description =
        "Go on without a sealing key that is lost. Plugins with Secrets get a new revision, and cannot return to an earlier one.")
public final class KeyResetCommand implements Runnable {
  private static final ApiPath PLUGINS = ApiPath.of(FleetKind.PLUGIN);

  private final Terminal terminal;

  @Mixin HubOptions hubOptions;

  public KeyResetCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    ApiClient client = hubOptions.client();
    BlockingClient hub = BlockingClient.hub(client);
    hub.prepareAsHub();
    Optional<Sealing> present = Sealing.find(client);
    List<ObjectNode> affected =
        hub.list(FleetKind.PLUGIN).stream()
            .filter(
                plugin ->
                    present.isPresent()
                        ? SealingKeyUse.mismatch(plugin, present.get()).isPresent()
                        : RolloutRecord.in(plugin).map(it -> !it.key().isEmpty()).orElse(true))
            .toList();
    if (present.isPresent() && affected.isEmpty()) {
      throw new FleetstreamException(
          "the hub has its sealing key, so nothing was done. For a new one, run `fleetstream key rotate`.");
    }
    affected.stream().filter(KeyResetCommand::isStopped).forEach(plugin -> pause(hub, plugin));
    new KeySecret(client).giveUpLostKey();
    terminal.result("gave up the lost key; the services now start with a new one");
  }

  /**
   * Whether the rollout was halted or rolled back. A new key makes its content a new revision,
   * which would roll out again.
   */
  private static boolean isStopped(JsonNode plugin) {
    return List.of("RolledBack", "Halted")
        .contains(Json.text(RolloutRecord.statusOf(plugin), "/rollout/phase"));
  }

  private void pause(BlockingClient hub, JsonNode plugin) {
    String name = Json.text(plugin, "/metadata/name");
    ArrayNode patch = Json.array();
    patch.addObject().put("op", "add").put("path", "/spec/paused").put("value", true);
    hub.call("pause FleetPlugin " + name, api -> api.patch(PLUGINS.named(name), patch));
    terminal.result(
        "paused %s, whose latest revision was undone or has halted. Fix its spec, then remove spec.paused"
            .formatted(name));
  }
}
