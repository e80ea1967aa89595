package dev.fleetstream.history.whatif;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.reconcile.MemberView;
import dev.fleetstream.history.replay.Lane;
import dev.fleetstream.history.replay.World;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Sentences;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** A world that goes on by itself, against the model, where the record has nothing to say. */
final class Rehearsal {
  /** Outlasts a removal's grace and the longest backoff for a passing fault. */
  private static final long HORIZON_MILLIS = 45_000;

  final World world;
  final Model model = new Model();

  /** What no plugin wants any more and is not deleted, by cluster and object. */
  private final Map<String, Kept> kept = new HashMap<>();

  private record Kept(String cluster, String what) {}

  private final Map<Lane, Position> reached;
  private final BiConsumer<Command, Long> onCommand;
  private final Proposal.Reader reader;

  /**
   * Prepares a world to go on.
   *
   * @param reached the place that is given to what arrives on each lane
   * @param onCommand is told of each command and its time, before the model answers
   */
  Rehearsal(
      World world,
      Map<Lane, Position> reached,
      Proposal.Reader reader,
      BiConsumer<Command, Long> onCommand) {
    this.reader = reader;
    this.world = world;
    this.reached = reached;
    this.onCommand = onCommand;
  }

  /** Delivers these outputs, and all that follows from them at once. */
  void play(List<Output> outputs, long now) {
    Deque<Output> queue = new ArrayDeque<>(startRenders(outputs));
    for (Output output = queue.poll(); output != null; output = queue.poll()) {
      if (output.value() instanceof Command command) {
        onCommand.accept(takeUp(command), now);
        queue.addAll(model.answer(command, world, now));
      } else if (output.value() instanceof RenderRequest request && !request.getAnswered()) {
        reader
            .render(request)
            .join()
            .forEach(event -> queue.add(new Output(Topic.HUB, request.getPlugin(), event)));
      } else if (output.topic() == Topic.WATCHES && output.key().equals(Topic.HUB_KEY)) {
        queue.add(Model.confirmation());
      } else if (output.value() instanceof Decision decision) {
        noteKept(output.key(), decision);
      } else if (output.topic() == Topic.HUB
          || (output.topic() == Topic.EVENTS && isCovered(output))) {
        queue.addAll(
            startRenders(
                world.decide(
                    new Input(output.key(), requireNonNull(reached.get(world.laneOf(output))), now),
                    Model.assumeHealth(requireNonNull(output.value())))));
      }
    }
  }

  /** Fires the timers that are due by then, in order, except those that the recorded ticks will. */
  void ring(long from, long until, Set<Output> recorded) {
    for (long now = from; ; ) {
      Optional<Map.Entry<Output, Long>> next =
          world.alarms().entrySet().stream()
              .filter(alarm -> alarm.getValue() <= until && !recorded.contains(alarm.getKey()))
              .min(Map.Entry.comparingByValue());
      if (next.isEmpty()) {
        return;
      }
      now = Math.max(now, next.get().getValue());
      play(List.of(next.get().getKey()), now);
    }
  }

  /** Lets whatever is under way come to rest, as though each cluster answered. */
  void conclude(List<Output> underWay, List<Command> inFlight, long now) {
    play(underWay, now);
    play(List.of(Model.confirmation()), now);
    inFlight.forEach(command -> play(model.answer(command, world, now), now));
    for (MemberView member : members()) {
      if (member.isUnreachable()) {
        member
            .lastFacts()
            .ifPresent(
                facts ->
                    play(
                        List.of(
                            Model.tell(
                                member.cluster(), ClusterEvent.newBuilder().setFacts(facts))),
                        now));
      }
    }
    ring(now, now + HORIZON_MILLIS, Set.of());
  }

  List<MemberView> members() {
    return world.fleet().resources().stream()
        .filter(
            resource ->
                resource.getKind().equals(FleetKind.CLUSTER.kind())
                    && world.covers(resource.getName()))
        .map(cluster -> world.member(cluster.getName()))
        .toList();
  }

  /** Many clusters' renders then run side by side. */
  private List<Output> startRenders(List<Output> outputs) {
    for (Output output : outputs) {
      if (output.value() instanceof RenderRequest request && !request.getAnswered()) {
        var unused = reader.render(request);
      }
    }
    return outputs;
  }

  private void noteKept(String cluster, Decision decision) {
    for (Note note : decision.getNotes()) {
      if (note.getCode().equals(Finding.Kept.name()) && note.getObject() != null) {
        kept.put(
            Writes.objectOf(cluster, note.getObject()),
            new Kept(
                cluster,
                ObjectRefs.describe(note.getObject())
                    + " would be left behind: "
                    + Sentences.of(note)));
      }
    }
  }

  /**
   * Reconcile has forgotten a kept object, but the cluster still has it: to apply it is a change.
   */
  private Command takeUp(Command command) {
    if (command.getHeader().getAction() != Action.Apply
        || kept.remove(Writes.objectOf(command)) == null) {
      return command;
    }
    Command change = Command.newBuilder(command).setUid("kept").build();
    change.getHeader().setReason("taken over as it was left");
    return change;
  }

  /** What would be left behind, and on which clusters. */
  SortedMap<String, SortedSet<String>> leftBehind() {
    return kept.values().stream()
        .collect(
            Collectors.groupingBy(
                Kept::what,
                TreeMap::new,
                Collectors.mapping(Kept::cluster, Collectors.toCollection(TreeSet::new))));
  }

  private boolean isCovered(Output output) {
    return reached.containsKey(world.laneOf(output))
        && (world.covers(output.key())
            || (output.value() instanceof ClusterEvent event && event.getChunk() != null));
  }
}
