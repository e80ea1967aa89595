package dev.fleetstream.console.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.history.History;
import dev.fleetstream.history.query.Scope;
import dev.fleetstream.history.status.FleetStatus;
import dev.fleetstream.schemas.json.Json;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.Header;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/**
 * The whole fleet's state with one letter for each installation, cheap enough to poll every second.
 */
public final class MatrixApi implements Routes {
  private static final char ABSENT = '-';
  private static final List<InstallationState> STATES = List.of(InstallationState.values());

  private final History history;
  private String version = "";
  private byte[] answer = {};

  public MatrixApi(History history) {
    this.history = history;
  }

  @Override
  public Map<String, Handler> byName() {
    return Map.of("fleet", this::fleet);
  }

  /** Javalin answers 304 if the reader has that ETag. */
  private synchronized void fleet(Context context) {
    QueryParameters.requireNone(context.queryParamMap());
    Routes.refuseIf(history.statusBehind());
    // Read the version first, so that the body is at least as new as its ETag.
    String now = history.statusVersion();
    if (!now.equals(version)) {
      answer = matrix(history.status(Scope.ALL)).put("version", now).toString().getBytes(UTF_8);
      version = now;
    }
    context
        .header(Header.ETAG, '"' + version + '"')
        .header(Header.CACHE_CONTROL, "private, no-cache")
        .contentType("application/json")
        .result(answer);
  }

  private static ObjectNode matrix(FleetStatus status) {
    Map<String, Integer> columns = new HashMap<>();
    status.plugins().forEach(plugin -> columns.put(plugin.getName(), columns.size()));
    Map<String, StringBuilder> rows = new HashMap<>();
    status
        .clusters()
        .forEach(
            cluster ->
                rows.put(
                    cluster.getName(),
                    new StringBuilder(String.valueOf(ABSENT).repeat(columns.size()))));
    ObjectNode legend = Json.object();
    for (InstallationStatus installation : status.installations()) {
      StringBuilder row = rows.get(installation.getCluster());
      Integer column = columns.get(installation.getPlugin());
      // A resource's entry comes just after its first installations.
      if (row != null && column != null) {
        char letter = (char) ('a' + STATES.indexOf(installation.getState()));
        row.setCharAt(column, letter);
        legend.put(String.valueOf(letter), installation.getState().name());
      }
    }
    return Json.object()
        .set("legend", legend)
        .set("plugins", ResponseJson.array(status.plugins(), ResponseJson::plugin))
        .set(
            "clusters",
            ResponseJson.array(
                status.clusters(),
                cluster ->
                    ResponseJson.cluster(cluster)
                        .put("states", String.valueOf(rows.get(cluster.getName())))));
  }
}
