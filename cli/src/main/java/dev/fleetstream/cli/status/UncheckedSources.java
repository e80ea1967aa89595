package dev.fleetstream.cli.status;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Checks source Secrets for changes with the user's kubeconfig, as the console may not read them. A
 * user who has just edited one can.
 */
final class UncheckedSources {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /**
   * The wait if the user may not read them either: longer than an edit usually takes to reach a
   * status.
   */
  static final Duration SETTLE = Duration.ofSeconds(2);

  private final HubOptions options;
  private final Terminal terminal;
  private @Nullable ApiClient hub;
  private boolean unreadable;

  UncheckedSources(HubOptions options, Terminal terminal) {
    this.options = options;
    this.terminal = terminal;
  }

  /** Why the report may not reflect the hub yet. */
  List<String> obstacles(StatusReport report, boolean mayWait) {
    List<String> obstacles = new ArrayList<>();
    for (JsonNode source : unreadable ? Json.array() : report.answer().path("unchecked")) {
      String name =
          "source %s of plugin %s"
              .formatted(Json.text(source, "/source"), Json.text(source, "/plugin"));
      try {
        if (hasChanged(source)) {
          obstacles.add("not yet taken in from the hub: " + name + " changed");
        }
      } catch (FleetstreamException e) {
        unreadable = true;
        terminal.note(
            "Cannot tell whether %s has just changed: %s".formatted(name, e.getMessage()));
        if (!mayWait) {
          break;
        }
        Terminal.pause(SETTLE);
        return List.of("giving an edit of " + name + " time to arrive");
      }
    }
    return obstacles;
  }

  private boolean hasChanged(JsonNode source) {
    ApiClient client = hub == null ? options.client().withTimeout(TIMEOUT) : hub;
    hub = client;
    JsonNode plugin =
        Futures.await(client.get(ApiPath.of(FleetKind.PLUGIN).named(Json.text(source, "/plugin"))));
    if (!Json.text(plugin, "/metadata/uid").equals(Json.text(source, "/pluginUid"))) {
      throw new FleetstreamException("the kubeconfig is another hub's. Check --context");
    }
    String[] key = Json.text(source, "/source").split("/", 3);
    ApiPath kind = key[0].equals("Secret") ? ApiPath.SECRETS : ApiPath.CONFIG_MAPS;
    String taken = Json.text(source, "/resourceVersion");
    return Futures.await(client.find(kind.in(key[1]).named(key[2])))
        .map(now -> ResourceVersions.isNewer(Json.text(now, "/metadata/resourceVersion"), taken))
        .orElse(!taken.isEmpty());
  }
}
