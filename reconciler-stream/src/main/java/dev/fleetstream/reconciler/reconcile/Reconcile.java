package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.reconciler.core.Decider;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.Step;
import dev.fleetstream.reconciler.render.Expressions;
import dev.fleetstream.schemas.kafka.Topic;

/** Decides on the records of the events topic. */
public final class Reconcile implements Decider<ClusterEvent> {
  private final Expressions expressions = new Expressions();

  @Override
  public String name() {
    return "reconcile";
  }

  @Override
  public Class<ClusterEvent> eventType() {
    return ClusterEvent.class;
  }

  @Override
  public Topic topic() {
    return Topic.EVENTS;
  }

  @Override
  public String subject(String key) {
    return key;
  }

  @Override
  public ClusterEvent tick(long due) {
    return ClusterEvent.newBuilder().setTick(new Tick(due)).build();
  }

  @Override
  public void decide(Step step, ClusterEvent event) {
    if (event.getChunk() != null) {
      new Content(step).receive(event.getChunk());
    } else if (event.getRelease() != null) {
      new Content(step).release(event.getRelease());
    } else if (event.getMembership() != null) {
      Member.enrol(step, event.getMembership());
    } else {
      Member.find(step)
          .ifPresentOrElse(member -> decide(member, event), () -> decideForStranger(step, event));
    }
  }

  private void decide(Member member, ClusterEvent event) {
    Step step = member.step;
    if (event.getEpoch() != null && event.getEpoch() < member.state.getEpoch()) {
      step.note(Finding.Stale, "from a watcher that has been replaced");
      return;
    }
    Inventory inventory = new Inventory(member);
    Installer installer = new Installer(member, inventory, expressions);
    Observations observations = new Observations(member, inventory);

    if (event.getClaim() != null) {
      member.state.setEpoch(step.position().getOffset());
      step.note(Finding.Claimed, event.getClaim().getWatcher() + " watches the cluster");
    } else if (event.getFacts() != null) {
      new Facts(member, inventory, installer).learn(event.getFacts());
    } else if (event.getChange() != null) {
      observations.changed(event.getChange());
    } else if (event.getListed() != null) {
      observations.listed(event.getListed());
    } else if (event.getWatchFailure() != null) {
      observations.failed(event.getWatchFailure());
    } else if (event.getAssignment() != null) {
      installer.assign(event.getAssignment());
    } else if (event.getWithdrawal() != null) {
      installer.withdraw(event.getWithdrawal());
    } else if (event.getOutcome() != null) {
      new Outcomes(member, inventory, observations).settle(event.getOutcome());
    } else if (event.getTick() != null) {
      step.timers().ring();
    } else {
      step.note(Finding.Ignored, "a kind of record that this release does not know");
    }

    step.timers()
        .run(
            (purpose, argument) -> {
              switch (purpose) {
                case Installer.RENDER -> installer.render(argument);
                case Inventory.REVIEW -> inventory.reviewIfTracked(argument);
                default -> {} // Dispatcher.RESUME: dispatching follows anyway.
              }
            });
    new Dispatcher(member, inventory).dispatch();
    new Reports(member, inventory).send();
    member.publishPlanIfChanged();
  }

  /** A command sent before the cluster left the fleet may still have written. */
  private static void decideForStranger(Step step, ClusterEvent event) {
    step.note(Finding.Ignored, "the cluster is not in the fleet");
    if (event.getOutcome() != null) {
      new AuditTrail(step).recordIfNews(event.getOutcome(), null);
    } else if (event.getTick() != null) {
      step.timers().clear();
    }
  }
}
