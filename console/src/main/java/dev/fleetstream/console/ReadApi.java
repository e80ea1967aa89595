package dev.fleetstream.console;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.history.AuditPage;
import dev.fleetstream.history.AuditQuery;
import dev.fleetstream.history.FleetStatus;
import dev.fleetstream.history.History;
import dev.fleetstream.history.Scope;
import io.javalin.http.Handler;
import io.javalin.http.ServiceUnavailableResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** The routes under /api/v1. They refuse to answer from a view that is behind its topic. */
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
    Parameters parameters = new Parameters(query, List.of("cluster", "plugin", "current"));
    Scope scope = parameters.scope();
    boolean compare = parameters.flag("current");
    refuseIf(history.statusBehind());
    if (!compare) {
      return Answers.status(history.status(scope));
    }
    // The hub first: a snapshot taken afterwards can be current even while the hub keeps changing.
    Freshness freshness = Freshness.against(new HubVersions(hub), scope);
    FleetStatus status = history.status(scope);
    return Answers.status(status, freshness.pending(status), freshness.missing());
  }

  ObjectNode audit(Map<String, List<String>> query) {
    Parameters parameters =
        new Parameters(query, List.of("cluster", "plugin", "since", "until", "after", "limit"));
    AuditQuery audit =
        new AuditQuery(
            parameters.scope(),
            parameters.time("since"),
            parameters.time("until"),
            parameters.cursor("after"),
            parameters.count("limit", PAGE, LARGEST_PAGE));
    refuseIf(history.auditBehind());
    AuditPage page = history.audit(audit);
    ObjectNode answer = Answers.audit(page);
    if (page.entries().isEmpty()) {
      history.unknown(parameters.scope()).ifPresent(why -> answer.put("unknown", why));
    }
    return answer;
  }

  private static void refuseIf(Optional<String> behind) {
    if (behind.isPresent()) {
      throw new ServiceUnavailableResponse(behind.get());
    }
  }
}
