package dev.fleetstream.eventsource.hub;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.schemas.json.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Publishes FleetClusters. */
final class Clusters implements KindPublisher {
  private static final String CONNECTION = "/spec/connection";

  private final HubEvents events;
  private final Runnable onMembership;
  private final Map<String, Sighting> last = new HashMap<>();

  /**
   * Publishes nothing yet.
   *
   * @param onMembership runs when a cluster may have come or gone, or has another connection
   */
  Clusters(HubEvents events, Runnable onMembership) {
    this.events = events;
    this.onMembership = onMembership;
  }

  @Override
  public CompletableFuture<?> changed(Sighting sighting) {
    HubChange change = sighting.change();
    change.setJson(Json.write(sighting.trimmed()));
    Sighting earlier = last.put(sighting.name(), sighting);
    change.setChangedBy(sighting.changedBy(earlier));
    if (earlier == null
        || !earlier.object().at(CONNECTION).equals(sighting.object().at(CONNECTION))) {
      onMembership.run();
    }
    events.change(change);
    return events.term().outbox().room();
  }

  @Override
  public CompletableFuture<?> deleted(Sighting sighting) {
    last.remove(sighting.name());
    onMembership.run();
    events.change(sighting.change());
    return events.term().outbox().room();
  }

  @Override
  public void listed(String listId) {
    last.values().removeIf(sighting -> !listId.equals(sighting.listId()));
    onMembership.run();
  }
}
