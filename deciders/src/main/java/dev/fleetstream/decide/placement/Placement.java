package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.Restart;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/** Decides on the records of the hub topic. */
public final class Placement implements Decider<HubEvent> {
  private final ToIntFunction<String> partitioner;
  private final Predicate<PluginEntry> gatesOpen;
  private final Expressions expressions = new Expressions();

  /**
   * Makes the function for one topology.
   *
   * @param partitioner gives a cluster's partition of the events topic, as content is sent to each
   *     only once
   */
  public Placement(ToIntFunction<String> partitioner) {
    this(partitioner, plugin -> false);
  }

  private Placement(ToIntFunction<String> partitioner, Predicate<PluginEntry> gatesOpen) {
    this.partitioner = partitioner;
    this.gatesOpen = gatesOpen;
  }

  /**
   * For a plan: new rollouts go on as though each approval were given and each soak were over.
   *
   * @param known see {@link FleetView#rollouts}
   */
  public static Placement withOpenGates(
      ToIntFunction<String> partitioner, Map<String, String> known) {
    return new Placement(
        partitioner,
        plugin -> !Rollouts.id(plugin).equals(known.get(plugin.getObject().getName())));
  }

  @Override
  public String name() {
    return "placement";
  }

  @Override
  public Class<HubEvent> eventType() {
    return HubEvent.class;
  }

  @Override
  public Topic topic() {
    return Topic.HUB;
  }

  @Override
  public String subject(String key) {
    return Topic.HUB_KEY;
  }

  @Override
  public HubEvent tick(long due) {
    return HubEvent.newBuilder().setTick(new Tick(due)).build();
  }

  @Override
  public HubEvent restart(boolean inputLost) {
    return HubEvent.newBuilder().setRestart(new Restart(inputLost)).build();
  }

  @Override
  public void recover(Step step) {
    new HubFreshness(new Fleet(step)).recordsLost();
  }

  @Override
  public void decide(Step step, HubEvent event) {
    Fleet fleet = new Fleet(step);
    if (event.getEpoch() != null && event.getEpoch() < fleet.epoch().getValue()) {
      step.note(Finding.Stale, "from a watcher that has been replaced");
      return;
    }
    HubWriter writer = new HubWriter(fleet);
    Shipments shipments = new Shipments(fleet, partitioner);
    Messages messages = new Messages(fleet, shipments);
    Delivery delivery = new Delivery(fleet, messages, expressions);
    Selection selection = new Selection(expressions);
    Pairings pairings =
        new Pairings(fleet, new Placer(fleet, selection, messages, delivery), writer);
    StatusRequests requests = new StatusRequests(fleet, shipments, pairings);
    HubFreshness freshness = new HubFreshness(fleet);
    Clusters clusters = new Clusters(fleet, pairings, writer);
    Plugins plugins = new Plugins(fleet, pairings, shipments, writer, expressions);

    if (event.getClaim() != null) {
      freshness.claimed();
      Waves.distrustHealth(fleet);
      step.note(Finding.Claimed, event.getClaim().getWatcher() + " watches the hub");
    } else if (event.getRestart() != null) {
      freshness.started();
      if (event.getRestart().getInputLost()) {
        freshness.recordsLost();
      }
      step.note(Finding.Observed, "the topology has started");
    } else if (event.getConfirmation() != null) {
      freshness.confirmed();
    } else if (event.getChunk() != null) {
      shipments.receive(event.getChunk());
    } else if (event.getChange() != null) {
      HubChange change = event.getChange();
      (isPlugin(change.getKind()) ? plugins : clusters).changed(change);
    } else if (event.getListed() != null) {
      HubListed listed = event.getListed();
      (isPlugin(listed.getList().getKind()) ? plugins : clusters).listed(listed);
    } else if (event.getEdition() != null) {
      plugins.restored(event.getEdition());
    } else if (event.getRendered() != null) {
      plugins.rendered(event.getRendered());
    } else if (event.getReport() != null) {
      Report report = event.getReport();
      if (report.getFacts() != null) {
        clusters.reported(report.getCluster(), report.getFacts());
      } else if (report.getInstallation() != null) {
        pairings.reported(report.getCluster(), report.getInstallation());
      } else if (report.getHoldings() != null) {
        clusters.reported(report.getCluster(), report.getHoldings());
      } else if (report.getRollCall() != null) {
        new RollCalls(fleet).answer(report.getCluster(), report.getRollCall());
      } else if (report.getHubCheck() != null) {
        freshness.check(report.getCluster(), report.getHubCheck());
      } else if (report.getPruneRequest() != null) {
        new PruneRequests(fleet, selection, delivery, shipments)
            .answer(report.getCluster(), report.getPruneRequest());
      } else if (report.getStatusReply() != null) {
        requests.replied(report.getCluster(), report.getStatusReply());
      }
    } else if (event.getOutcome() != null) {
      writer.settled(event.getOutcome());
    } else if (event.getTick() != null) {
      step.timers().ring();
    } else {
      step.note(Finding.Ignored, "a kind of record that this release does not know");
    }

    step.timers()
        .run(
            (purpose, name) -> {
              switch (purpose) {
                case Plugins.SPREAD -> plugins.spread(name);
                case Plugins.RETIRE -> plugins.retire(name);
                case RemovalGuard.JUDGE -> plugins.judgeRemovals(name);
                case Waves.LOOK -> Waves.look(fleet, pairings, writer, name, gatesOpen);
                case RestoredPlugin.DEADLINE, HubWriter.RECORD ->
                    writer.touch(FleetKind.PLUGIN, name);
                case Pairings.WAKE -> pairings.wake(name);
                case StatusRequests.ASK -> requests.due(name);
                case HubFreshness.REPEAT -> freshness.repeat();
                case HubFreshness.RELIST -> {
                  freshness.relist();
                  fleet
                      .clusters
                      .ids()
                      .forEach(each -> requests.send(fleet.clusters.require(each), true));
                }
                default -> writer.write(FleetKind.of(purpose).orElseThrow(), name);
              }
            });
    if (freshness.settle(requests)) {
      resume(fleet, writer);
    }
  }

  /** Takes up what has waited for the hub to be listed. */
  private static void resume(Fleet fleet, HubWriter writer) {
    fleet.plugins.ids().forEach(name -> writer.touch(FleetKind.PLUGIN, name));
    for (String name : fleet.clusters.ids()) {
      writer.touch(FleetKind.CLUSTER, name);
      if (!fleet.clusters.require(name).getWaiting().isEmpty()) {
        fleet.step.timers().set(fleet.step.now(), Pairings.WAKE, name);
      }
    }
  }

  private static boolean isPlugin(String kind) {
    return FleetKind.PLUGIN.kind().equals(kind);
  }
}
