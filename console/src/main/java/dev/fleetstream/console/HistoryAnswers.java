package dev.fleetstream.console;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Result;
import dev.fleetstream.history.explain.Explanation;
import dev.fleetstream.history.explain.Link;
import dev.fleetstream.history.index.Brief;
import dev.fleetstream.history.index.Difference;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.timeline.Bookmark;
import dev.fleetstream.history.timeline.Happening;
import dev.fleetstream.history.timeline.Snapshot;
import dev.fleetstream.history.timeline.TimelinePage;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * The JSON of {@link HistoryApi}. Every field is always there, and null where it does not apply.
 */
final class HistoryAnswers {
  private HistoryAnswers() {}

  static ObjectNode timeline(TimelinePage page, @Nullable Bookmark after) {
    List<Happening> happenings = page.happenings();
    Bookmark next = happenings.isEmpty() ? after : happenings.get(happenings.size() - 1).bookmark();
    return Json.object()
        .set("entries", Answers.array(happenings, HistoryAnswers::happening))
        .put("cursor", Objects.toString(next, null))
        .put("more", page.more());
  }

  static ObjectNode snapshot(Snapshot snapshot) {
    return Json.object()
        .put("cluster", cluster(snapshot.of().cluster()))
        .set("object", Answers.object(snapshot.of().ref()))
        .put("since", Answers.time(snapshot.since()))
        .put("verb", snapshot.version().verb().name())
        .put("changedBy", snapshot.version().changedBy())
        .set("content", snapshot.object());
  }

  static ObjectNode objects(Map<KnownObject, Boolean> objects, int limit) {
    return Json.object()
        .set(
            "objects",
            Answers.array(
                objects.entrySet().stream().limit(limit).toList(),
                it ->
                    Json.object()
                        .set("object", Answers.object(it.getKey().ref()))
                        .put("exists", it.getValue())))
        .put("more", objects.size() > limit);
  }

  static ObjectNode explanation(Explanation explanation, int skipped) {
    return Json.object()
        .put("cluster", explanation.cluster())
        .put("plugin", explanation.plugin())
        .set("object", Answers.object(explanation.object()))
        .put("summary", explanation.summary())
        .set(
            "chains",
            Answers.array(
                explanation.chains(),
                chain -> Json.object().set("steps", Answers.array(chain, HistoryAnswers::step))))
        .set("parameters", Answers.array(explanation.parameters(), HistoryAnswers::parameter))
        .set("obstacles", Answers.array(explanation.obstacles(), HistoryAnswers::obstacle))
        .put("obstacleCount", explanation.obstacleCount())
        .put("more", explanation.obstacleCount() - explanation.obstacles().size() > skipped);
  }

  static ObjectNode happening(Happening happening) {
    Optional<AuditRecord> audit = Optional.ofNullable(happening.audit());
    return Json.object()
        .put("time", Answers.time(Instant.ofEpochMilli(happening.bookmark().time())))
        .put("type", happening.type().name())
        .put("cluster", cluster(happening.cluster()))
        .set("object", Answers.object(happening.object()))
        .put("verb", happening.verb())
        .put("changedBy", happening.changedBy())
        .put("message", happening.message())
        .put("plugin", happening.plugin())
        .put("commandId", audit.map(AuditRecord::getCommandId).orElse(null))
        .put("outcome", audit.map(AuditRecord::getOutcome).map(Result::name).orElse(null))
        .put("error", audit.map(AuditRecord::getError).orElse(null))
        .set("diff", Answers.array(happening.diff(), HistoryAnswers::difference))
        .put("cursor", happening.bookmark().toString());
  }

  private static ObjectNode step(Link link) {
    KnownObject object = link.object();
    return Json.object()
        .put("type", link.type().name())
        .put("code", link.code())
        .put("stopped", link.stopped())
        .put("time", link.time() == null ? null : Answers.time(link.time()))
        .put("sentence", link.sentence())
        .put("cluster", object == null ? null : cluster(object.cluster()))
        .set("object", Answers.object(object == null ? null : object.ref()))
        .put("changedBy", link.changedBy())
        .set("diff", Answers.array(link.diff(), HistoryAnswers::difference));
  }

  private static ObjectNode parameter(Brief.Parameter parameter) {
    return Json.object()
        .put("path", parameter.path())
        .set("value", Json.parse(parameter.value()))
        .put("layer", parameter.layer());
  }

  private static ObjectNode obstacle(Explanation.Hindrance obstacle) {
    return Json.object()
        .put("code", obstacle.code())
        .put("since", Answers.time(obstacle.since()))
        .put("plugin", obstacle.plugin())
        .set("object", Answers.object(obstacle.object()))
        .put("sentence", obstacle.sentence());
  }

  private static ObjectNode difference(Difference field) {
    return Json.object()
        .put("within", field.within())
        .put("path", field.path())
        .put("before", field.before())
        .put("after", field.after());
  }

  /** Null stands for the hub. */
  private static @Nullable String cluster(String key) {
    return key.equals(Topic.HUB_KEY) ? null : key;
  }
}
