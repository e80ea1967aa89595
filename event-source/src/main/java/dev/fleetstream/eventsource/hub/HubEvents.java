package dev.fleetstream.eventsource.hub;

import dev.fleetstream.avro.Confirmation;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.eventsource.watch.Outbox;
import dev.fleetstream.eventsource.watch.Term;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** Writes the hub's records for one term. */
record HubEvents(Term term) {
  void change(HubChange change) {
    send(change.getKind() + "/" + change.getName(), event -> event.setChange(change));
  }

  /** Sends chunks, and the record that names them once Kafka has them all. */
  CompletableFuture<?> sendInOrder(String plugin, List<HubEvent> events) {
    Outbox outbox = term.outbox();
    Function<HubEvent, CompletableFuture<?>> send =
        event -> {
          event.setEpoch(term.epoch());
          outbox.send(FleetKind.PLUGIN.kind() + "/" + plugin, event);
          return outbox.room();
        };
    HubEvent last = events.get(events.size() - 1);
    if (events.size() == 1) {
      return send.apply(last);
    }
    return term.strand()
        .each(events.subList(0, events.size() - 1), send)
        .thenComposeAsync(all -> outbox.confirmed(), term.strand())
        .thenRunAsync(
            () -> {
              var unused = send.apply(last);
            },
            term.strand());
  }

  void listed(HubListed listed) {
    send(listed.getList().getKind(), event -> event.setListed(listed));
  }

  void confirm() {
    send(Topic.HUB_KEY, event -> event.setConfirmation(new Confirmation()));
  }

  private void send(String key, Consumer<HubEvent> content) {
    HubEvent event = new HubEvent();
    event.setEpoch(term.epoch());
    content.accept(event);
    term.outbox().send(key, event);
  }
}
