package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.Ledger;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.Marks;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/** Sends the commands that objects need, in rank order and within the cluster's window. */
final class Dispatcher {
  /** A timer: the cluster's backoff is over. */
  static final String RESUME = "resume";

  private static final int WINDOW = 64;

  /** Leaves room for healing the others while one plugin rolls out. */
  private static final int WINDOW_OF_ONE_PLUGIN = 48;

  private final Member member;
  private final Inventory inventory;

  Dispatcher(Member member, Inventory inventory) {
    this.member = member;
    this.inventory = inventory;
  }

  void dispatch() {
    MemberState state = member.state;
    SortedSet<String> plugins = new TreeSet<>(state.getBusy());
    plugins.addAll(member.touched);
    boolean open = state.getUnreachable() == null && state.getNotBefore() <= member.step.now();
    List<String> busy = new ArrayList<>();
    for (String plugin : plugins) {
      Installation installation = member.installations.get(plugin);
      if (installation != null) {
        if (open && !installation.getStale()) {
          dispatch(plugin, installation);
        }
        if (total(installation, Slot::queued) > 0) {
          busy.add(plugin);
        }
      }
    }
    state.setBusy(busy);
    if (state.getUnwritable() != null && busy.isEmpty() && state.getInFlight() == 0) {
      state.setUnwritable(null);
      state.setFailures(0);
      member.touchAll();
    }
  }

  /** While the new content is not all in place, the old may be what still works. */
  static boolean holdsBackPruning(Installation installation) {
    return installation.getRenderError() != null
        || !installation.getAwaited().isEmpty()
        || Slot.STALLED.countIn(installation) > 0;
  }

  private void dispatch(String plugin, Installation installation) {
    int rank = 0;
    while (rank < Rank.COUNT && Slot.unfinished(installation, rank, rank + 1) == 0) {
      rank++;
    }
    if (rank >= Rank.FIRST_DELETE && holdsBackPruning(installation)) {
      return;
    }
    // A cluster that has just failed to answer is probed with one command.
    int window = member.state.getUnwritable() == null ? WINDOW : 1;
    int room =
        Math.min(
            window - member.state.getInFlight(),
            WINDOW_OF_ONE_PLUGIN - total(installation, Slot::running));
    int count = Math.min(room, Slot.queued(rank).countIn(installation));
    if (count > 0) {
      inventory.objectsIn(plugin, Slot.queued(rank), count).forEach(this::send);
    }
  }

  private void send(String id) {
    TrackedObject object = member.objects.require(id);
    if (inventory.need(object) instanceof Need.Act act) {
      Ledger ledger = AuditTrail.ledger(member.step);
      ledger.setCommands(ledger.getCommands() + 1);
      member.step.send(command(id, object, act, ledger.getCommands()));
      member.note(Finding.Commanded, act.action() + ": " + act.reason(), object);
      object.setInFlight(
          new InFlight(ledger.getCommands(), Claims.desired(object), member.step.now()));
      member.state.setInFlight(member.state.getInFlight() + 1);
    }
    inventory.review(object);
  }

  private Command command(String id, TrackedObject object, Need.Act act, long sequence) {
    PluginClaim claim = Claims.speaker(object);
    Command.Builder command =
        Command.newBuilder()
            .setHeader(
                member
                    .step
                    .header(sequence)
                    .setAction(act.action())
                    .setObject(object.getRef())
                    .setPlugin(claim.getPlugin())
                    .setRevision(member.installations.require(claim.getPlugin()).getRevision())
                    .setReason(act.reason())
                    .setCause(object.getCause())
                    .setChangedBy(object.getChangedBy())
                    .build())
            .setConnection(member.state.getConnection())
            .setResource(object.getResource())
            .setBody(act.withBody() ? marked(id, object, claim) : null);
    Sighting live = object.getLive();
    if (live != null && live.getUid() != null && act.action() != Action.Inspect) {
      command.setUid(live.getUid()).setResourceVersion(live.getResourceVersion());
      // An adoption that was judged on a dry run holds for that very version alone.
      command.setFingerprint(object.getAdoptable() == null ? live.getFingerprint() : null);
    }
    return command.build();
  }

  private String marked(String id, TrackedObject object, PluginClaim claim) {
    ObjectNode manifest =
        Json.parseObject(member.manifests.under(claim.getPlugin()).require(id).getValue());
    ObjectNode metadata = manifest.withObjectProperty("metadata");
    metadata.withObjectProperty("labels").put(Marks.MANAGED, "true");
    metadata
        .withObjectProperty("annotations")
        .put(Marks.PLUGINS, Claims.sharers(object, claim))
        .put(Marks.HASH, claim.getHash());
    return Json.write(manifest);
  }

  private static int total(Installation installation, IntFunction<Slot> slot) {
    return IntStream.range(0, Rank.COUNT).map(rank -> slot.apply(rank).countIn(installation)).sum();
  }
}
