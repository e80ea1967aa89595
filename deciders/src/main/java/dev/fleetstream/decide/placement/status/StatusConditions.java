package dev.fleetstream.decide.placement.status;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.decide.placement.hub.HubResource;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.status.Condition;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Makes the conditions of one resource. A condition keeps the transition time that the hub has,
 * unless its status changes.
 */
final class StatusConditions {
  /** A condition without its type and times. */
  record Value(String status, String reason, String message) {
    static Value isFalse(String reason, String message) {
      return new Value("False", reason, message);
    }
  }

  private final JsonNode previous;
  private final long generation;
  private final long now;

  StatusConditions(HubResource resource, long now) {
    this.previous = Json.parse(resource.writes().getStatus()).path("conditions");
    this.generation = resource.object().getGeneration();
    this.now = now;
  }

  /**
   * Applied and Ready.
   *
   * @param problem the value of both, if there is one, whatever the installations say
   * @param noun what the summary's rows name
   */
  List<Condition> appliedAndReady(
      InstallationSummary summary, @Nullable Value problem, String noun) {
    return List.of(
        of(
            "Applied",
            requireNonNullElse(
                problem,
                allReach(summary, InstallationSummary.APPLIED, InstallationState.Applied, noun))),
        of(
            "Ready",
            requireNonNullElse(
                problem,
                allReach(summary, InstallationSummary.HEALTHY, InstallationState.Healthy, noun))));
  }

  Condition of(String type, Value value) {
    String since =
        previous
            .valueStream()
            .filter(
                old ->
                    Json.text(old, "/type").equals(type)
                        && Json.text(old, "/status").equals(value.status()))
            .map(old -> Json.text(old, "/lastTransitionTime"))
            .findFirst()
            .orElseGet(() -> Instant.ofEpochMilli(now).truncatedTo(ChronoUnit.SECONDS).toString());
    return new Condition(
        type,
        value.status(),
        value.reason(),
        Phrases.cut(value.message(), InstallationSummary.MESSAGE_LENGTH),
        since,
        generation);
  }

  private static Value allReach(
      InstallationSummary summary,
      Set<InstallationState> enough,
      InstallationState goal,
      String noun) {
    if (summary.count(enough) == summary.size()) {
      return new Value(
          "True",
          goal.name(),
          Phrases.count(summary.size(), noun) + " " + goal.name().toLowerCase(Locale.ROOT));
    }
    InstallationSummary.Row worst = summary.first().get(0);
    return Value.isFalse(
        worst.status().getRemoving() && worst.state() == InstallationState.Applying
            ? "Removing"
            : worst.state().name(),
        worst.name()
            + Phrases.andMore(summary.count(Set.of(worst.state())))
            + ": "
            + worst.status().getMessage());
  }
}
