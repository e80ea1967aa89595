package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Restart;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.avro.WatchFailure;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObservedScopes;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides on the records of the events topic. */
public final class Reconcile implements Decider<ClusterEvent> {
  /** A timer: have the watcher list again what a record that was set aside may have told. */
  private static final String RELIST = "relist";

  private static final long RELIST_MILLIS = 30_000;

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
  public ClusterEvent restart(boolean inputLost) {
    return ClusterEvent.newBuilder().setRestart(new Restart(inputLost)).build();
  }

  /** Rounding the time makes one timer of many. What else is lost has a deadline of its own. */
  @Override
  public void recover(Step step) {
    Member.find(step)
        .ifPresent(
            member -> {
              member.state.setIncomplete(true);
              step.timers().set((step.now() / RELIST_MILLIS + 2) * RELIST_MILLIS, RELIST, "");
            });
  }

  @Override
  public void decide(Step step, ClusterEvent event) {
    if (event.getRestart() != null) {
      HubChecks.restarted(step, event.getRestart());
    } else if (event.getChunk() != null) {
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
    HookBook book = new HookBook(member, expressions);
    Checkups checkups = new Checkups(member, expressions);
    Inventory inventory = new Inventory(member, new Guests(member, book), checkups);
    Offspring offspring = new Offspring(member, inventory);
    Installer installer = new Installer(member, inventory, book, offspring);
    Observations observations = new Observations(member, inventory, checkups);
    Targets targets = new Targets(member, new Reactions(member, book, offspring));
    TargetEvents targetEvents = new TargetEvents(member, targets);
    Onlooker onlooker = new Onlooker(member);
    Facts facts = new Facts(member, inventory, installer, targets);

    UnwantedObjects unwanted = new UnwantedObjects(member);
    Replacements replacements = new Replacements(member, book, targets);
    Reports reports =
        new Reports(member, inventory, new Summaries(member, inventory, replacements));
    CommandDeadline deadline = new CommandDeadline(member);
    HubChecks hubChecks = new HubChecks(member);
    Consumer<Outcome> settle =
        outcome -> {
          if (!targetEvents.settle(outcome)) {
            new Outcomes(member, inventory, observations).settle(outcome);
          }
        };

    member.migrateConnection();
    hubChecks.askIfRestarted();

    if (event.getClaim() != null) {
      member.state.setEpoch(step.position().getOffset());

      member.state.setIncomplete(false);
      hubChecks.ask();
      step.note(Finding.Claimed, event.getClaim().getWatcher() + " watches the cluster");
    } else if (event.getFacts() != null) {
      facts.learn(event.getFacts());
    } else if (event.getClearance() != null) {
      facts.cleared(event.getClearance());
    } else if (event.getChange() != null) {
      ObjectChange change = event.getChange();
      route(
          change,
          change.getScope(),
          ours ->
              inventory.attempt(Identity.of(ours.getObject()), () -> observations.changed(ours)),
          target ->
              targets.attempt(
                  Targets.idOf(target.getObject()), List.of(), () -> targetEvents.changed(target)),
          onlooker::changed);
    } else if (event.getListed() != null && member.state.getIncomplete()) {
      step.note(
          Finding.Ignored, "an item of the list may have been set aside, so it will be made again");
    } else if (event.getListed() != null) {
      Listed list = event.getListed();
      route(list, list.getScope(), observations::listed, targetEvents::listed, onlooker::listed);
    } else if (event.getWatchFailure() != null) {
      WatchFailure failure = event.getWatchFailure();
      route(
          failure,
          failure.getScope(),
          observations::failed,
          targetEvents::failed,
          onlooker::failed);
    } else if (event.getAssignment() != null) {
      installer.assign(event.getAssignment());
    } else if (event.getWithdrawal() != null) {
      installer.withdraw(event.getWithdrawal());
    } else if (event.getRollCall() != null) {
      unwanted.confirm(event.getRollCall());
    } else if (event.getOutcome() != null) {
      settle.accept(event.getOutcome());
    } else if (event.getHubCheck() != null) {
      hubChecks.answered(event.getHubCheck());
    } else if (event.getPruneAnswer() != null) {
      new PruneGate(member, inventory).answered(event.getPruneAnswer());
    } else if (event.getStatusRequest() != null) {
      reports.reply(event.getStatusRequest(), facts);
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
                case Checkups.STATUS_DUE -> checkups.recheck(argument, inventory);
                case StorageClasses.CHANGED ->
                    new StorageClasses(member)
                        .claims()
                        .forEach(id -> checkups.recheck(id, inventory));
                case Targets.PODS_DUE -> targets.recheck(argument);
                case Targets.REVIEW -> targets.reviewIfKnown(argument);
                case Sweeps.SWEEP -> new Sweeps(member, inventory, targets).resume(argument);

                case UnwantedObjects.ROLL_CALL -> unwanted.callRoll();
                case Replacements.NUDGE -> member.touched.add(argument);
                case CommandDeadline.CHECK -> deadline.check(settle);
                case HubChecks.REPEAT -> hubChecks.repeat();
                case RELIST -> member.relist();
                default -> {} // Line.RESUME: dispatching follows anyway.
              }
            });
    for (String plugin : List.copyOf(member.touched)) {
      member.attempt(plugin, () -> new ChartHooks(member, inventory, plugin).advance());
    }
    replacements.advance();
    new Dispatcher(member, inventory, targets).dispatch();
    deadline.arm();
    reports.send();
    unwanted.reportIfChanged();
    member.publishPlanIfChanged();
  }

  /** The scopes of Fleetstream's own objects have no id. */
  private static <T> void route(
      T news,
      @Nullable String scope,
      Consumer<T> ofOurs,
      Consumer<T> ofTargets,
      Consumer<T> ofObserved) {
    (scope == null ? ofOurs : ObservedScopes.includes(scope) ? ofObserved : ofTargets).accept(news);
  }

  /** A command sent before the cluster left the fleet may still have written. */
  private static void decideForStranger(Step step, ClusterEvent event) {
    step.note(Finding.Ignored, "the cluster is not in the fleet");
    if (event.getOutcome() != null) {
      String answer = event.getOutcome().getObject();
      new AuditTrail(step)
          .recordIfNews(event.getOutcome(), answer == null ? null : Json.parse(answer));
    } else if (event.getTick() != null) {
      step.timers().clear();
    }
  }
}
