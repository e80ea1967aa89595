package dev.fleetstream.eventsource;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.Connections;
import dev.fleetstream.access.HubSetup;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.eventsource.hub.Workshop;
import dev.fleetstream.schemas.kafka.Remit;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where an event source runs: beside the hub, or as an agent inside one member. */
sealed interface Post {
  Remit remit();

  Connections connections();

  /** May block, and ask the hub. */
  Equipment equip();

  /**
   * What its watchers work with.
   *
   * @param workshop null where no hub is watched
   * @param heartbeat how often to say that the process is alive; null for never
   */
  record Equipment(
      Sealing sealing,
      @Nullable Workshop workshop,
      Set<String> clusterApi,
      @Nullable Duration heartbeat) {}

  record Central(ApiClient hub, EventSource.Settings settings) implements Post {
    @Override
    public Remit remit() {
      return Remit.CENTRAL;
    }

    @Override
    public Connections connections() {
      return new Connections(hub, settings.allowedExec());
    }

    @Override
    public Equipment equip() {
      HubSetup.installDefinitions(hub);
      Sealing sealing = Sealing.load(hub);
      return new Equipment(
          sealing,
          new Workshop(hub, connections(), sealing, settings.programs()),
          settings.clusterApi(),
          null);
    }
  }

  record Agent(String cluster, ApiClient own, Sealing sealing, Duration heartbeat) implements Post {
    @Override
    public Remit remit() {
      return new Remit(cluster);
    }

    @Override
    public Connections connections() {
      return Connections.ofAgent(own);
    }

    @Override
    public Equipment equip() {
      return new Equipment(sealing, null, Set.of(), heartbeat);
    }
  }
}
