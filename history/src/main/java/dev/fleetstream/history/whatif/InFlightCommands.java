package dev.fleetstream.history.whatif;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The recorded commands that await their outcomes. Where both runs sent the same command, both get
 * its outcome.
 */
final class InFlightCommands {
  /** A recorded command that has no outcome yet, and the other run's equivalent if it sent one. */
  private record Sent(Command recorded, @Nullable Command other) {}

  private final DivergedObjects diverged;
  private final Map<String, Sent> open = new LinkedHashMap<>();
  private final Set<String> answered = new HashSet<>();

  InFlightCommands(DivergedObjects diverged) {
    this.diverged = diverged;
  }

  /**
   * Matches the two runs' commands for one record. Returns those that only the run with the
   * proposal sent.
   */
  List<Output> pair(List<Output> outputs, List<Output> instead, long now) {
    List<Output> commands =
        new ArrayList<>(
            instead.stream().filter(output -> output.topic() == Topic.COMMANDS).toList());
    for (Output output : outputs) {
      if (output.value() instanceof Command command) {
        CommandHeader header = command.getHeader();
        Optional<Output> equivalent =
            diverged.has(header.getCluster(), header.getObject())
                ? Optional.empty()
                : commands.stream()
                    .filter(
                        candidate ->
                            WriteDifferences.areEquivalent(
                                command, (Command) requireNonNull(candidate.value())))
                    .findFirst();
        equivalent.ifPresentOrElse(commands::remove, () -> diverged.onlyRecorded(command, now));
        open.put(
            WriteDifferences.objectOf(command),
            new Sent(command, (Command) equivalent.map(Output::value).orElse(null)));
      }
    }
    return commands;
  }

  /** What the run with the proposal receives in place of a recorded outcome. */
  List<Output> answer(Output record, Outcome outcome) {
    CommandHeader header = outcome.getCommand();
    String object = WriteDifferences.objectOf(header.getCluster(), header.getObject());
    Sent sent = open.get(object);
    if (sent == null || !sent.recorded().getHeader().getId().equals(header.getId())) {
      // A command from before the checkpoint counts as sent by both runs. Any other outcome is a
      // duplicate.
      return answered.contains(object) || diverged.has(header.getCluster(), header.getObject())
          ? List.of()
          : List.of(record);
    }
    open.remove(object);
    answered.add(object);
    if (sent.other() == null) {
      return List.of();
    }
    Outcome same = Outcome.newBuilder(outcome).setCommand(sent.other().getHeader()).build();
    return List.of(
        record.topic() == Topic.HUB
            ? new Output(Topic.HUB, record.key(), HubEvent.newBuilder().setOutcome(same).build())
            : SimulatedApplier.event(record.key(), ClusterEvent.newBuilder().setOutcome(same)));
  }

  boolean has(String cluster, ObjectRef object) {
    return open.containsKey(WriteDifferences.objectOf(cluster, object));
  }

  List<Command> ofRecorded() {
    return open.values().stream().map(Sent::recorded).toList();
  }

  List<Command> ofOther() {
    return open.values().stream().flatMap(sent -> Stream.ofNullable(sent.other())).toList();
  }
}
