package dev.fleetstream.eventsource.member;

import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.WatchFailure;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.eventsource.epoch.Epoch;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.RecordSize;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Writes one member's records for one epoch. It replaces the values of every Secret by digests. */
record MemberEvents(String cluster, Epoch epoch, Sealing sealing) {
  private static final Logger LOG = LoggerFactory.getLogger(MemberEvents.class);

  void facts(ClusterFacts facts) {
    send(event -> event.setFacts(facts));
  }

  void changed(WatchScope scope, ObjectNode object, @Nullable String listId) {
    change(scope, object, text(sealing.mask(object)), listId);
  }

  void deleted(WatchScope scope, ObjectNode object) {
    change(scope, object, null, null);
  }

  void listed(Listed list) {
    send(event -> event.setListed(list));
  }

  void failure(WatchFailure failure) {
    send(event -> event.setWatchFailure(failure));
  }

  private void change(
      WatchScope scope, ObjectNode object, @Nullable String json, @Nullable String listId) {
    ObjectChange change =
        new ObjectChange(
            ObjectRefs.of(object),
            Json.text(object, "/metadata/uid"),
            Json.text(object, "/metadata/resourceVersion"),
            json,
            listId,
            scope.getId());
    send(event -> event.setChange(change));
  }

  /**
   * Leaving out an object that is too large would make it look deleted, so its metadata stands in.
   */
  private String text(ObjectNode object) {
    String whole = Json.write(object);
    if (RecordSize.fits(whole)) {
      return whole;
    }
    LOG.warn(
        "{}: {} is larger than {} MiB, so only its metadata is published",
        cluster,
        ObjectRefs.describe(ObjectRefs.of(object)),
        RecordSize.TEXT_BYTES >> 20);
    ObjectNode metadataOnly = object.deepCopy().retain("apiVersion", "kind", "metadata");
    if (!RecordSize.fits(Json.write(metadataOnly))) {
      metadataOnly
          .withObjectProperty("metadata")
          .retain("name", "namespace", "uid", "resourceVersion");
    }
    return Json.write(metadataOnly);
  }

  private void send(Consumer<ClusterEvent> content) {
    ClusterEvent event = new ClusterEvent();
    event.setEpoch(epoch.number());
    content.accept(event);
    epoch.producer().send(cluster, event);
  }
}
