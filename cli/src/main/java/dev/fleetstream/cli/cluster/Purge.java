package dev.fleetstream.cli.cluster;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Opts a member out of every plugin, and waits until the services have removed them. So the usual
 * order, delete hooks, deletion policies and removal guard all apply.
 */
record Purge(Registration registration, Terminal terminal) {
  private static final Duration POLL = Duration.ofMillis(250);

  void run(Duration timeout) {
    requireWritable(cluster());
    Instant deadline = Instant.now().plus(timeout);
    Set<String> printed = new HashSet<>();
    while (true) {
      ObjectNode cluster = cluster();
      boolean current =
          cluster.at("/status/observedGeneration").asLong(0)
              >= cluster.at("/metadata/generation").asLong();
      boolean optedOut = optOut(cluster);
      if (optedOut && current && cluster.at("/status/states").isEmpty()) {
        return;
      }
      String state =
          optedOut && current ? remaining(cluster) : "the services have not answered. Do they run?";
      if (Instant.now().isAfter(deadline)) {
        throw new FleetstreamException(
            """
            %s still has plugins, and stays a member: %s
            It now opts out of every plugin in spec.plugins, so their removal goes on. Run this command again, or without --purge to leave the rest there.\
            """
                .formatted(registration.name(), state));
      }
      if (optedOut && current && printed.add(state)) {
        terminal.note("Waiting for " + state);
      }
      Terminal.pause(POLL);
    }
  }

  private void requireWritable(JsonNode cluster) {
    String name = registration.name();
    if (cluster.at("/spec/paused").asBoolean(false)) {
      throw new FleetstreamException(
          "%s is paused, so nothing was removed. Unset its spec.paused, or leave out --purge to leave its add-ons there."
              .formatted(name));
    }
    for (JsonNode condition : cluster.at("/status/conditions")) {
      if (Json.text(condition, "/type").equals("Reachable")
          && Json.text(condition, "/status").equals("False")) {
        throw new FleetstreamException(
            "the services cannot reach %s, so nothing was removed: %s. Try again once they can, or leave out --purge to leave its add-ons there."
                .formatted(name, Json.text(condition, "/message")));
      }
    }
  }

  /** Returns whether nothing had to be changed. Parameters stay, as delete hooks may read them. */
  private boolean optOut(ObjectNode cluster) {
    BlockingClient hub = registration.hub();
    Set<String> unnamed =
        hub
            .call(
                "list the FleetPlugins",
                api -> api.list(Query.metadata(ApiPath.of(FleetKind.PLUGIN))))
            .stream()
            .map(plugin -> Json.text(plugin, "/metadata/name"))
            .collect(Collectors.toCollection(TreeSet::new));
    ArrayNode plugins = Json.array();
    for (JsonNode named : cluster.at("/spec/plugins")) {
      unnamed.remove(Json.text(named, "/name"));
      plugins.add(((ObjectNode) named.deepCopy()).put("enabled", false));
    }
    unnamed.forEach(name -> plugins.addObject().put("name", name).put("enabled", false));
    if (plugins.isEmpty() || plugins.equals(cluster.at("/spec/plugins"))) {
      return true;
    }
    ArrayNode patch = Json.array();
    patch
        .addObject()
        .put("op", "replace")
        .put("path", "/metadata/resourceVersion")
        .set("value", cluster.at("/metadata/resourceVersion"));
    patch.addObject().put("op", "add").put("path", "/spec/plugins").set("value", plugins);
    try {
      hub.call(
          "opt FleetCluster " + registration.name() + " out of its plugins",
          api -> api.patch(registration.clusterPath(), patch));
    } catch (FleetstreamException e) {
      if (!(e.getCause() instanceof StatusException refusal && refusal.code() == 409)) {
        throw e;
      }
    }
    return false;
  }

  private static String remaining(JsonNode cluster) {
    List<String> examples =
        cluster
            .at("/status/examples")
            .valueStream()
            .map(it -> "\n    " + Json.text(it, "/name") + ": " + Json.text(it, "/message"))
            .toList();
    int count = cluster.at("/status/states").valueStream().mapToInt(JsonNode::asInt).sum();
    return count + (count == 1 ? " plugin" : " plugins") + " to go" + String.join("", examples);
  }

  private ObjectNode cluster() {
    return registration
        .cluster()
        .orElseThrow(
            () ->
                new FleetstreamException(
                    "there is no FleetCluster %s, so its add-ons cannot be removed. Add it again first, or leave out --purge."
                        .formatted(registration.name())));
  }
}
