package dev.fleetstream.cli.plugin;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.Rollout;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** A FleetPlugin as the hub has it, and the annotations with which people steer it. */
public record PluginControls(BlockingClient hub, JsonNode plugin) {
  private static final Duration POLL = Duration.ofMillis(250);
  private static final int POLLS = 40;

  public static PluginControls read(HubOptions options, String name) {
    return read(BlockingClient.hub(options.client()), name);
  }

  private static PluginControls read(BlockingClient hub, String name) {
    return new PluginControls(
        hub,
        hub.call("read FleetPlugin " + name, api -> api.find(path(name)))
            .orElseThrow(() -> new FleetstreamException("the hub has no FleetPlugin " + name)));
  }

  /**
   * Waits for the status of the latest spec. An older status may name outdated revisions and
   * removals.
   */
  static PluginControls current(BlockingClient hub, String name) {
    PluginControls controls = read(hub, name);
    for (int i = 0; !controls.isCurrent(); i++) {
      if (i == POLLS) {
        throw new FleetstreamException(
            "the status of FleetPlugin %s is older than its spec, so nothing was done. Is Fleetstream running?"
                .formatted(name));
      }
      Terminal.pause(POLL);
      controls = read(controls.hub, name);
    }
    return controls;
  }

  static boolean exists(BlockingClient hub, String name) {
    return hub.call("read FleetPlugin " + name, api -> api.find(path(name))).isPresent();
  }

  public String name() {
    return Json.text(plugin, "/metadata/name");
  }

  public boolean isCurrent() {
    return PluginStatus.isCurrentIn(plugin);
  }

  /** Fails unless the plugin has a revision. */
  public PluginStatus status() {
    if (!plugin.at("/status/rollout").isObject()) {
      throw noRevision(name());
    }
    return Json.bind(plugin.get("status"), PluginStatus.class);
  }

  public static FleetstreamException noRevision(String plugin) {
    return new FleetstreamException(
        "FleetPlugin %s has no revision yet. See `fleetstream status --plugin %1$s`"
            .formatted(plugin));
  }

  public RolloutStatus rollout() {
    return requireNonNull(status().rollout());
  }

  Rollout waves() {
    if (!plugin.at("/spec/rollout").isObject()) {
      throw new FleetstreamException(
          "FleetPlugin %s has no spec.rollout, so each revision goes to all clusters at once"
              .formatted(name()));
    }
    return Json.bind(plugin.at("/spec/rollout"), Rollout.class);
  }

  String annotation(String key) {
    return plugin.at("/metadata/annotations").path(key).asString("");
  }

  /** An annotation's value after the rollout id, if that id is the latest revision's. */
  Optional<String> annotationForLatest(String key) {
    String prefix = rollout().id() + ":";
    return Optional.of(annotation(key))
        .filter(value -> value.startsWith(prefix))
        .map(value -> value.substring(prefix.length()));
  }

  void annotate(Map<String, String> values) {
    Annotations.set(hub, FleetKind.PLUGIN, plugin, values);
  }

  static ApiPath path(String name) {
    return ApiPath.of(FleetKind.PLUGIN).named(name);
  }
}
