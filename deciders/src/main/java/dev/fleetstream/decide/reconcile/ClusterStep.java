package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.reconcile.helm.HelmStateMigration;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.schemas.reason.CommonReason;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.function.Consumer;

/**
 * One step on one cluster. The handlers only change state and mark what is dirty, and {@link
 * #decide} then works that off in a fixed order.
 */
final class ClusterStep {
  private final ClusterTables tables;
  private final ClusterParts parts;

  ClusterStep(ClusterTables tables, Expressions expressions) {
    this.tables = tables;
    this.parts = new ClusterParts(tables, expressions);
  }

  void decide(ClusterEvent event) {
    migrate();
    parts.hubChecks.askIfRestarted();

    // Take in.
    takeIn(event);
    parts.judge.run();

    // Render and compose. Both can be long, so they are timers, which go on in the next step if
    // need be.
    tables
        .step
        .timers()
        .run(
            ReconcileTimer.class,
            (timer, argument) -> {
              fire(timer, argument);
              parts.judge.run();
            });

    // Judge the plugins, by the conditions of their objects.
    forDirtyPlugins(plugin -> parts.helm.of(plugin).progress().advance());
    forDirtyPlugins(parts.evictions::advance);

    // Dispatch.
    parts.dispatcher.dispatch();
    parts.deadline.arm();

    // Report.
    parts.reports.send();
    parts.unwanted.reportIfChanged(parts.watchPlans.haveKindsChanged());
    parts.watchPlans.publishIfChanged();
  }

  /** The cluster has joined the fleet, or its FleetCluster has changed. */
  void joined() {
    parts.watchPlans.publish();
    parts.observeOnly.checkKinds();
    tables.step.note(ReconcileReason.ClusterJoined.with());
  }

  void leave() {
    parts.unwanted.forgetAll();
    tables.clear();
  }

  private void takeIn(ClusterEvent event) {
    if (event.getClaim() != null) {
      parts.cluster.startEpoch();
      parts.hubChecks.ask();
      tables.step.note(ReconcileReason.ClusterWatcherStarted.with(event.getClaim().getWatcher()));
    } else if (event.getFacts() != null) {
      parts.facts.learn(event.getFacts());
    } else if (event.getClearance() != null) {
      parts.facts.cleared(event.getClearance());
    } else if (event.getChange() != null) {
      parts.objectEvents.changed(event.getChange());
    } else if (event.getListed() != null) {
      parts.objectEvents.listed(event.getListed());
    } else if (event.getWatchFailure() != null) {
      parts.objectEvents.failed(event.getWatchFailure());
    } else if (event.getOutcome() != null) {
      parts.objectEvents.settle(event.getOutcome());
    } else if (event.getAssignment() != null) {
      parts.assignments.assign(event.getAssignment());
    } else if (event.getWithdrawal() != null) {
      parts.assignments.withdraw(event.getWithdrawal());
    } else if (event.getRollCall() != null) {
      parts.unwanted.confirm(event.getRollCall());
    } else if (event.getHubCheck() != null) {
      parts.hubChecks.answered(event.getHubCheck());
    } else if (event.getPruneAnswer() != null) {
      parts.pruneGate.answered(event.getPruneAnswer());
    } else if (event.getStatusRequest() != null) {
      parts.reports.reply(event.getStatusRequest());
    } else if (event.getTick() != null) {
      tables.step.timers().ring();
    } else {
      tables.step.note(CommonReason.UnknownRecord.with());
    }
  }

  private void fire(ReconcileTimer timer, String argument) {
    switch (timer) {
      case RENDER -> parts.renderer.render(argument);
      case RESYNC_HOOKS -> parts.resyncs.resume(argument);
      case JUDGE_OBJECT -> tables.dirty.object(ObjectRole.OWNED, argument);
      case JUDGE_TARGET -> tables.dirty.object(ObjectRole.TARGET, argument);
      case JUDGE_PLUGIN -> tables.dirty.plugin(argument);
      case OBJECT_HEALTH -> checkHealth(argument);
      case TARGET_HEALTH -> parts.targets.checkHealth(argument);
      case PVC_HEALTH -> parts.storageClasses.ownedPvcs().forEach(this::checkHealth);
      case CONFIRM_UNWANTED -> parts.unwanted.askPlacement();
      case COMMAND_DEADLINE -> parts.deadline.check().forEach(parts.objectEvents::settle);
      case REPEAT_HUB_CHECK -> parts.hubChecks.repeat();
      case RELIST -> parts.cluster.relist();
      case RESUME_COMMANDS -> {} // Every step dispatches.
    }
  }

  private void checkHealth(String id) {
    tables
        .findObject(id)
        .ifPresent(
            object ->
                tables.attempt(ObjectRole.OWNED, id, () -> parts.liveStates.checkHealth(object)));
  }

  private void forDirtyPlugins(Consumer<String> work) {
    for (String plugin : tables.dirty.plugins()) {
      if (tables.findInstallation(plugin).isPresent()) {
        tables.attempt(plugin, () -> work.accept(plugin));
        parts.judge.run();
      }
    }
  }

  /** Converts what 0.1.0 stored, where the schemas' aliases and defaults are not enough. */
  private void migrate() {
    parts.cluster.migrateConnection();
    if (!tables.state.getMigrated()) {
      tables
          .installations
          .ids()
          .forEach(plugin -> new HelmStateMigration(tables, parts.inventory, plugin).run());
      parts.cluster.markMigrated();
    }
  }
}
