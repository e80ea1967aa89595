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
import dev.fleetstream.history.replay.InMemoryTopology;
import dev.fleetstream.history.replay.archive.InputPartition;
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

/**
 * Runs a topology against the {@link SimulatedApplier}, for all that the recorded log does not
 * answer.
 */
final class SimulatedRun {
  /** Longer than a removal's grace period and the longest backoff after a transient failure. */
  private static final long HORIZON_MILLIS = 45_000;

  final InMemoryTopology topology;
  final SimulatedApplier applier = new SimulatedApplier();

  /** What no plugin wants any more and is not deleted, by cluster and object. */
  private final Map<String, Kept> kept = new HashMap<>();

  private record Kept(String cluster, String what) {}

  private final Map<InputPartition, Position> reached;
  private final BiConsumer<Command, Long> onCommand;
  private final Proposal.Reader reader;

  /**
   * Prepares a run.
   *
   * @param reached the position to give to the records that are delivered on each input partition
   * @param onCommand is called with each command and its time, before it is executed
   */
  SimulatedRun(
      InMemoryTopology topology,
      Map<InputPartition, Position> reached,
      Proposal.Reader reader,
      BiConsumer<Command, Long> onCommand) {
    this.reader = reader;
    this.topology = topology;
    this.reached = reached;
    this.onCommand = onCommand;
  }

  /** Delivers these outputs, and all that follow from them without a timer. */
  void deliver(List<Output> outputs, long now) {
    Deque<Output> queue = new ArrayDeque<>(startRenders(outputs));
    for (Output output = queue.poll(); output != null; output = queue.poll()) {
      if (output.value() instanceof Command command) {
        onCommand.accept(asUpdateIfKept(command), now);
        queue.addAll(applier.execute(command, topology, now));
      } else if (output.value() instanceof RenderRequest request && !request.getAnswered()) {
        reader
            .render(request)
            .join()
            .forEach(event -> queue.add(new Output(Topic.HUB, request.getPlugin(), event)));
      } else if (output.topic() == Topic.WATCHES && output.key().equals(Topic.HUB_KEY)) {
        queue.add(SimulatedApplier.confirmation());
      } else if (output.value() instanceof Decision decision) {
        noteKept(output.key(), decision);
      } else if (output.topic() == Topic.HUB
          || (output.topic() == Topic.EVENTS && isCovered(output))) {
        queue.addAll(
            startRenders(
                topology.decide(
                    new Input(
                        output.key(),
                        requireNonNull(reached.get(topology.partitionOf(output))),
                        now),
                    SimulatedApplier.assumeHealth(requireNonNull(output.value())))));
      }
    }
  }

  /** Fires the timers that are due by then, in order, except those for which the log has a tick. */
  void fireTimers(long from, long until, Set<Output> recorded) {
    for (long now = from; ; ) {
      Optional<Map.Entry<Output, Long>> next =
          topology.pendingTicks().entrySet().stream()
              .filter(tick -> tick.getValue() <= until && !recorded.contains(tick.getKey()))
              .min(Map.Entry.comparingByValue());
      if (next.isEmpty()) {
        return;
      }
      now = Math.max(now, next.get().getValue());
      deliver(List.of(next.get().getKey()), now);
    }
  }

  /** Delivers all pending records and runs until idle, as though each cluster were reachable. */
  void finish(List<Output> unread, List<Command> inFlight, long now) {
    deliver(unread, now);
    deliver(List.of(SimulatedApplier.confirmation()), now);
    inFlight.forEach(command -> deliver(applier.execute(command, topology, now), now));
    for (MemberView member : members()) {
      if (member.isUnreachable()) {
        member
            .lastFacts()
            .ifPresent(
                facts ->
                    deliver(
                        List.of(
                            SimulatedApplier.event(
                                member.cluster(), ClusterEvent.newBuilder().setFacts(facts))),
                        now));
      }
    }
    fireTimers(now, now + HORIZON_MILLIS, Set.of());
  }

  List<MemberView> members() {
    return topology.fleet().resources().stream()
        .filter(
            resource ->
                resource.getKind().equals(FleetKind.CLUSTER.kind())
                    && topology.covers(resource.getName()))
        .map(cluster -> topology.member(cluster.getName()))
        .toList();
  }

  /**
   * Starts the renders that these outputs request, so that those of many clusters run in parallel.
   */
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
            WriteDifferences.objectOf(cluster, note.getObject()),
            new Kept(
                cluster,
                ObjectRefs.describe(note.getObject())
                    + " would be left behind: "
                    + Sentences.of(note)));
      }
    }
  }

  /**
   * Reconcile no longer tracks a kept object and sends a create. The cluster still has the object,
   * so it is reported as a change.
   */
  private Command asUpdateIfKept(Command command) {
    if (command.getHeader().getAction() != Action.Apply
        || kept.remove(WriteDifferences.objectOf(command)) == null) {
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
    return reached.containsKey(topology.partitionOf(output))
        && (topology.covers(output.key())
            || (output.value() instanceof ClusterEvent event && event.getChunk() != null));
  }
}
