package dev.fleetstream.eventsource.hub;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.schemas.json.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Publishes FleetClusters. */
final class Clusters implements KindPublisher {
  private final HubEvents events;
  private final Map<String, Sighting> last = new HashMap<>();

  Clusters(HubEvents events) {
    this.events = events;
  }

  @Override
  public CompletableFuture<?> changed(Sighting sighting) {
    HubChange change = sighting.change();
    change.setJson(Json.write(sighting.trimmed()));
    change.setChangedBy(sighting.changedBy(last.put(sighting.name(), sighting)));
    events.change(change);
    return events.term().outbox().room();
  }

  @Override
  public CompletableFuture<?> deleted(Sighting sighting) {
    last.remove(sighting.name());
    events.change(sighting.change());
    return events.term().outbox().room();
  }

  @Override
  public void listed(String listId) {
    last.values().removeIf(sighting -> !listId.equals(sighting.listId()));
  }
}
