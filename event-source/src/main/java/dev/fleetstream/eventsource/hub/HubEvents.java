package dev.fleetstream.eventsource.hub;

import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.eventsource.watch.Term;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.function.Consumer;

/** Writes the hub's records for one term. */
record HubEvents(Term term) {
  void change(HubChange change) {
    send(change.getKind() + "/" + change.getName(), event -> event.setChange(change));
  }

  void chunk(Chunk chunk) {
    send(FleetKind.PLUGIN.kind() + "/" + chunk.getPlugin(), event -> event.setChunk(chunk));
  }

  void listed(HubListed listed) {
    send(listed.getList().getKind(), event -> event.setListed(listed));
  }

  private void send(String key, Consumer<HubEvent> content) {
    HubEvent event = new HubEvent();
    event.setEpoch(term.epoch());
    content.accept(event);
    term.outbox().send(key, event);
  }
}
