package dev.fleetstream.eventsource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.TestBroker;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** What a restore has brought to the hub before the event source lists it. */
class RestoredHubTest {
  private final String name = "p" + TestBroker.uniquePrefix();

  @Test
  void whatIsAheadOfItsPluginStaysAndAShardLosesItsOwnerReference() {
    Sealing.loadOrCreate(Fleet.HUB_CLIENT);
    Fleet.HUB.apply(
        """
        ---
        apiVersion: v1
        kind: Secret
        metadata:
          name: kept-%1$s
          namespace: fleetstream
          labels: {fleetstream.dev/kept-for: x}
          annotations: {fleetstream.dev/plugins: late-%1$s, fleetstream.dev/written-on: another-hub}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: late-%1$s-0123456789abcdef
          namespace: fleetstream
          labels: {fleetstream.dev/shard-of: late-%1$s}
          ownerReferences: [{apiVersion: fleetstream.dev/v1alpha1, kind: FleetPlugin, name: late, uid: old}]
        """
            .formatted(name));
    try (Fleet fleet = new Fleet()) {
      HubSetup.installDefinitions(Fleet.HUB_CLIENT);
      apply("{}");
      fleet.start("one");

      // That is the last step of the cleanup.
      await()
          .atMost(Duration.ofSeconds(45))
          .until(
              () ->
                  !Fleet.HUB
                      .get("configmap", "fleetstream", "late-" + name + "-0123456789abcdef")
                      .orElseThrow()
                      .path("metadata")
                      .has("ownerReferences"));
      assertThat(Fleet.HUB.get("secret", "fleetstream", "kept-" + name)).isPresent();
    } finally {
      Fleet.HUB.kubectl("delete", "fleetplugin", name);
      Fleet.HUB.kubectl("delete", "secret", "-n=fleetstream", "kept-" + name);
    }
  }

  @Test
  void aPluginThatWasSealedWithAnotherKeyGetsNoRevision() {
    try (Fleet fleet = new Fleet()) {
      fleet.start("one");
      Feed<HubEvent> feed = fleet.hub(("FleetPlugin/" + name)::equals);

      apply(
          """
          {%s: '{"plugin": "%s", "key": "another", "status": {"revisionHash": "h", "revisions": [], "rollout": {"phase": "Complete", "waves": []}}}'}"""
              .formatted(WellKnownKeys.ROLLOUT_RECORD, name));
      assertThat(feed.next(HubEvent::getChange).getContentError())
          .contains("another key", "key reset");

      apply("{}");
      assertThat(feed.next(HubEvent::getChange, change -> change.getContent() != null).getKey())
          .isEqualTo(Sealing.load(Fleet.HUB_CLIENT).id());
    } finally {
      Fleet.HUB.kubectl("delete", "fleetplugin", name);
    }
  }

  private void apply(String annotations) {
    Fleet.HUB.apply(
        """
        ---
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetPlugin
        metadata: {name: %s, annotations: %s}
        spec: {resources: [{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: v}}]}
        """
            .formatted(name, annotations));
  }
}
