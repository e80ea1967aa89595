package dev.fleetstream.history.whatif;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Report;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.history.replay.archive.InputPartition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecordBase;

/**
 * The records that the topology has written to itself and not read yet. Each recorded one carries
 * its counterparts under the other specs, so that these arrive at the very same place in the log.
 */
final class InternalRecords {
  private record Pending(InputPartition from, Output recorded, List<Output> instead) {}

  private final Map<InputPartition, List<Pending>> queues = new LinkedHashMap<>();

  /** Takes what one step sent to one lane. Returns the records that nothing recorded can carry. */
  List<Output> pair(
      InputPartition from, InputPartition to, List<Output> recorded, List<Output> other) {
    List<Pending> queue = queues.computeIfAbsent(to, inputPartition -> new ArrayList<>());
    List<Output> loose = new ArrayList<>();
    List<Output> carrier = loose;
    for (int i = queue.size() - 1; i >= 0 && !other.isEmpty(); i--) {
      if (queue.get(i).from().equals(from)) {
        carrier = queue.get(i).instead();
        break;
      }
    }
    List<Pending> slots =
        recorded.stream().map(output -> new Pending(from, output, new ArrayList<>())).toList();
    List<String> subjects = recorded.stream().map(InternalRecords::subject).toList();
    int next = 0;
    for (Output output : other) {
      int found = subjects.subList(next, subjects.size()).indexOf(subject(output));
      if (found >= 0) {
        next += found + 1;
        carrier = slots.get(next - 1).instead();
      }
      carrier.add(output);
    }
    queue.addAll(slots);
    return loose;
  }

  /**
   * What arrives in place of a record; empty if the topology did not write it within the archive.
   */
  Optional<List<Output>> arrive(InputPartition inputPartition, Output record) {
    List<Pending> queue = queues.getOrDefault(inputPartition, List.of());
    for (int i = 0; i < queue.size(); i++) {
      Pending slot = queue.get(i);
      if (slot.recorded().equals(record)
          || (inputPartition.equals(InputPartition.HUB)
              && Objects.equals(slot.recorded().value(), record.value()))) {
        // A lane's records arrive in order, so its earlier ones are part of a checkpoint.
        queue.subList(0, i + 1).removeIf(earlier -> earlier.from().equals(slot.from()));
        return Optional.of(slot.instead());
      }
    }
    return Optional.empty();
  }

  List<Output> unreadRecorded() {
    return queues.values().stream().flatMap(List::stream).map(Pending::recorded).toList();
  }

  List<Output> unreadOther() {
    return queues.values().stream()
        .flatMap(List::stream)
        .flatMap(slot -> slot.instead().stream())
        .toList();
  }

  /** Equal for two records that tell of the same thing. */
  private static String subject(Output output) {
    SpecificRecordBase event = requireNonNull(output.value());
    StringBuilder subject = new StringBuilder(output.key());
    for (Schema.Field field : event.getSchema().getFields()) {
      if (event.get(field.pos()) instanceof SpecificRecordBase content) {
        SpecificRecordBase about =
            content instanceof Report report && report.getInstallation() != null
                ? report.getInstallation()
                : content;
        subject
            .append(' ')
            .append(field.name())
            .append(' ')
            .append(about.hasField("plugin") ? about.get("plugin") : "");
      }
    }
    return subject.toString();
  }
}
