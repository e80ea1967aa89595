package dev.fleetstream.console.api;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.history.History;
import dev.fleetstream.history.audit.AuditPage;
import dev.fleetstream.history.audit.AuditQuery;
import dev.fleetstream.history.query.Scope;
import dev.fleetstream.history.status.FleetStatus;
import dev.fleetstream.schemas.json.Json;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Handler;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import tools.jackson.databind.node.ObjectNode;

/** The routes "status" and "audit". They answer 503 while their view is behind its topic. */
public final class ReadApi implements Routes {
  private static final int PAGE = 200;
  private static final int LARGEST_PAGE = 1_000;

  private final History history;
  private final ApiClient hub;

  public ReadApi(History history, ApiClient hub) {
    this.history = history;
    this.hub = hub;
  }

  @Override
  public Map<String, Handler> byName() {
    return Map.of("status", Routes.json(this::status), "audit", Routes.json(this::audit));
  }

  ObjectNode status(Map<String, List<String>> query) {
    QueryParameters parameters =
        new QueryParameters(query, List.of("cluster", "plugin", "current", "after", "limit"));
    Scope scope = parameters.scope();
    boolean compare = parameters.flag("current");
    Routes.refuseIf(history.statusBehind());
    if (!compare) {
      return page(history.status(scope), parameters, ResponseJson::status);
    }
    // Read the hub first: a status that is read later can be current even while the hub keeps
    // changing.
    StatusFreshness freshness = StatusFreshness.against(new HubVersions(hub), scope);
    return page(
        history.status(scope),
        parameters,
        status ->
            ResponseJson.status(status, freshness.pending(status), freshness.missing())
                .set("unchecked", Json.tree(freshness.unchecked())));
  }

  /** Only the installations are paged, and only on request. */
  private static ObjectNode page(
      FleetStatus status, QueryParameters parameters, Function<FleetStatus, ObjectNode> toJson) {
    if (parameters.text("limit").isEmpty() && parameters.text("after").isEmpty()) {
      return toJson.apply(status);
    }
    String[] after = parameters.text("after").orElse("/").split("/", -1);
    if (after.length != 2) {
      throw new BadRequestResponse("after must be the \"cursor\" field of an answer");
    }
    List<InstallationStatus> rest =
        status.installations().stream()
            .dropWhile(it -> Arrays.compare(place(it), after) <= 0)
            .toList();
    List<InstallationStatus> page =
        rest.subList(0, Math.min(rest.size(), parameters.count("limit", PAGE, LARGEST_PAGE)));
    return toJson
        .apply(new FleetStatus(page, status.clusters(), status.plugins()))
        .put("cursor", String.join("/", page.isEmpty() ? after : place(page.get(page.size() - 1))))
        .put("more", rest.size() > page.size());
  }

  private static String[] place(InstallationStatus installation) {
    return new String[] {installation.getCluster(), installation.getPlugin()};
  }

  ObjectNode audit(Map<String, List<String>> query) {
    QueryParameters parameters =
        new QueryParameters(
            query,
            List.of("cluster", "plugin", "outcome", "since", "until", "reverse", "after", "limit"));
    AuditQuery audit =
        new AuditQuery(
            parameters.scope(),
            parameters.outcome("outcome"),
            parameters.time("since"),
            parameters.time("until"),
            parameters.flag("reverse"),
            parameters.cursor("after"),
            parameters.count("limit", PAGE, LARGEST_PAGE));
    Routes.refuseIf(history.auditBehind());
    AuditPage page = history.audit(audit);
    ObjectNode answer =
        ResponseJson.audit(page)
            .put("keptFrom", history.keptFrom(audit).map(ResponseJson::time).orElse(null));
    if (page.entries().isEmpty()) {
      history.unknown(parameters.scope()).ifPresent(why -> answer.put("unknown", why));
    }
    return answer;
  }
}
