package dev.fleetstream.history.replay;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.Moment;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Sentences;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * An input record for which the replay's output differs from the recorded one.
 *
 * @param recorded null if the topic lacks it
 * @param replayed null if the replay does not give it
 */
public record Divergence(
    Moment moment,
    Topic topic,
    @Nullable SpecificRecordBase recorded,
    @Nullable SpecificRecordBase replayed) {
  static Optional<Divergence> in(Moment moment, List<Output> outputs) {
    return in(moment, Topic.COMMANDS, moment.getCommands(), outputs)
        .or(() -> in(moment, Topic.DECISIONS, moment.getDecisions(), outputs))
        .or(() -> in(moment, Topic.AUDIT, moment.getAudit(), outputs));
  }

  /** The changes from the recorded output to the replayed one; empty if either is missing. */
  public List<FieldChange> changes() {
    return recorded == null || replayed == null
        ? List.of()
        : ObjectDiff.between(tree(recorded), tree(replayed));
  }

  /**
   * The record as JSON. A command's body is parsed, so that a difference names its field, and a
   * decision has its sentences.
   */
  public static JsonNode tree(SpecificRecordBase record) {
    ObjectNode tree = Json.parseObject(record.toString());
    if (record instanceof Decision decision) {
      for (int i = 0; i < decision.getNotes().size(); i++) {
        tree.withObject("/notes/" + i).put("message", Sentences.of(decision.getNotes().get(i)));
      }
      for (int i = 0; i < decision.getObstacles().size(); i++) {
        tree.withObject("/obstacles/" + i)
            .put("message", Sentences.of(decision.getObstacles().get(i)));
      }
    }
    if (record instanceof Command command && command.getBody() != null) {
      try {
        tree.set("body", Json.parse(command.getBody()));
      } catch (JacksonException staysText) {
        return tree;
      }
    }
    return tree;
  }

  private static Optional<Divergence> in(
      Moment moment,
      Topic topic,
      List<? extends SpecificRecordBase> recorded,
      List<Output> outputs) {
    List<SpecificRecordBase> replayed = new ArrayList<>();
    for (Output output : outputs) {
      if (output.topic() == topic) {
        replayed.add(requireNonNull(output.value()));
      }
    }
    int expired =
        moment.getIncomplete().contains(topic.suffix())
            ? Math.max(0, replayed.size() - recorded.size())
            : 0;
    for (int i = 0; i < Math.max(recorded.size(), replayed.size() - expired); i++) {
      SpecificRecordBase was = i < recorded.size() ? recorded.get(i) : null;
      SpecificRecordBase is = i + expired < replayed.size() ? replayed.get(i + expired) : null;
      if (!Objects.equals(was, is)) {
        return Optional.of(new Divergence(moment, topic, was, is));
      }
    }
    return Optional.empty();
  }
}
