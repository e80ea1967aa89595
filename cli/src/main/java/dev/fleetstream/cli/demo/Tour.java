package dev.fleetstream.cli.demo;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.cli.audit.AuditTable;
import dev.fleetstream.cli.client.ReadClient;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.cli.status.AwaitedState;
import dev.fleetstream.cli.status.RolloutView;
import dev.fleetstream.cli.status.StatusReport;
import dev.fleetstream.cli.status.Waiter;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** What the demo shows. Each step checks that it really happened, and throws if not. */
final class Tour {
  private static final ApiPath GATEWAY =
      ApiPath.of("apps/v1", "deployments").in("gateway").named("gateway");
  private static final ApiPath LOG_AGENT = ApiPath.of(FleetKind.PLUGIN).named("log-agent");
  private static final String IMAGE = "/spec/template/spec/containers/0/image";
  private static final String WRONG_IMAGE = "registry.example.com/somebody/gateway:debug";
  private static final String EDITOR = "manual-edit";

  private final Terminal terminal;
  private final ServiceHost host;
  private final Polling polling;
  private final ReadClient api;
  private final ApiClient hub;
  private final ApiClient east;
  private final Instant start = Instant.now().truncatedTo(ChronoUnit.MILLIS);

  Tour(Terminal terminal, ServiceHost host, ApiClient hub, ApiClient east) {
    this.hub = hub;
    this.terminal = terminal;
    this.host = host;
    this.polling = new Polling(host);
    this.api = new ReadClient(host.address(), host::token);
    this.east = east;
  }

  void run() {
    awaitHealthy(terminal::note);
    JsonNode status = polling.answer("the status", () -> api.get("status", Map.of()));
    terminal.result("\n$ fleetstream status\n" + new StatusReport(status).table());
    editAndAwaitHealing();
    polling.until(
        "the audit record of the repair", () -> records().stream().anyMatch(this::isRepair));
    AuditTable table = new AuditTable(true);
    terminal.result(
        "\n$ fleetstream audit --cluster east --plugin gateway --diff\n"
            + table.render(polling.answer("the audit", this::records)));
    // A rollback needs a revision that has passed every wave, which is later than being healthy.
    polling.until(
        "the first rollout", () -> current().filter(it -> hasEnded(it, "Complete")).isPresent());
    // Only the revision that is meant to fail gets a deadline that a slow machine could miss.
    rollOut("broken", "3s", "RolledBack");
    rollOut("3.1.0", "10m", "Complete");
    awaitHealthy(unused -> {});
  }

  /** A folder that is used again may have other plugins, in any state. */
  private void awaitHealthy(Consumer<String> progress) {
    Waiter waiter = new Waiter(api, progress, host::requireAlive);
    ExampleFleet.PLUGINS.forEach(
        plugin -> waiter.await(Map.of("plugin", plugin), AwaitedState.Healthy, Polling.TIMEOUT));
  }

  private void editAndAwaitHealing() {
    String wanted = polling.answer("the image", this::image);
    ArrayNode edit = Json.array();
    edit.addObject().put("op", "replace").put("path", IMAGE).put("value", WRONG_IMAGE);
    JsonNode edited =
        polling.answer(
            "the edit", () -> Futures.await(east.withFieldManager(EDITOR).patch(GATEWAY, edit)));
    long editedAt = System.nanoTime();
    terminal.result(
        "\nBehind Fleetstream's back, the field manager %s edits the Deployment gateway/gateway on east:\n    image: %s"
            .formatted(EDITOR, Json.text(edited, IMAGE)));
    polling.until("the edit to be undone", () -> image().equals(wanted));
    terminal.result(
        "Healed after %d ms:\n    image: %s"
            .formatted(Duration.ofNanos(System.nanoTime() - editedAt).toMillis(), wanted));
  }

  private void rollOut(String tag, String deadline, String ending) {
    ArrayNode edit = Json.array();
    edit.addObject().put("op", "replace").put("path", "/spec/parameters/tag").put("value", tag);
    edit.addObject()
        .put("op", "replace")
        .put("path", "/spec/rollout/progressDeadline")
        .put("value", deadline);
    long generation =
        polling
            .answer(
                "the edit",
                () ->
                    Futures.await(
                        hub.withFieldManager(BlockingClient.FIELD_MANAGER).patch(LOG_AGENT, edit)))
            .at("/metadata/generation")
            .asLong();
    terminal.result(
        "\nThe plugin log-agent gets the image tag %s, and %s to be healthy. Its waves are staging, then prod:"
            .formatted(tag, deadline));
    Set<String> printed = new HashSet<>();
    polling.until(
        "the rollout to end as " + ending,
        () -> {
          PluginStatus status = logAgent();
          RolloutStatus rollout = requireNonNull(status.rollout());
          if (status.observedGeneration() < generation) {
            return false;
          }
          if (rollout.wave() != null && printed.add(rollout.message())) {
            terminal.result("    " + rollout.message());
          }
          return hasEnded(status, ending);
        });
    terminal.result(
        "\n$ fleetstream rollout status log-agent\n"
            + new RolloutView("log-agent", polling.answer("the rollout", this::logAgent), null)
                .text());
  }

  private static boolean hasEnded(PluginStatus status, String phase) {
    RolloutStatus rollout = status.rollout();
    return rollout != null
        && rollout.phase().equals(phase)
        && rollout.waves().stream().allMatch(wave -> wave.healthy() == wave.clusters());
  }

  /** Empty until the status is that of the plugin's present spec. */
  private Optional<PluginStatus> current() {
    JsonNode plugin = Futures.await(hub.get(LOG_AGENT));
    return Optional.of(plugin.path("status"))
        .filter(
            status ->
                status.path("observedGeneration").asLong(0)
                    >= plugin.at("/metadata/generation").asLong())
        .map(status -> Json.bind(status, PluginStatus.class));
  }

  private PluginStatus logAgent() {
    return Json.bind(Futures.await(hub.get(LOG_AGENT)).path("status"), PluginStatus.class);
  }

  private String image() {
    return Json.text(Futures.await(east.get(GATEWAY)), IMAGE);
  }

  /** A folder that is used again still has the records of earlier runs. */
  private List<JsonNode> records() {
    return api.get(
            "audit", Map.of("cluster", "east", "plugin", "gateway", "since", start.toString()))
        .path("records")
        .valueStream()
        .toList();
  }

  private boolean isRepair(JsonNode record) {
    return Json.text(record, "/outcome").equals("Configured")
        && Json.text(record, "/changedBy").equals(EDITOR);
  }
}
