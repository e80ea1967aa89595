package dev.fleetstream.history.intake;

import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Obstacle;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.IndexedNote;
import dev.fleetstream.history.fact.IndexedNotes;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.SourceTopic;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.fact.Visibility;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.FactWriter;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Indexes the decisions topic: the notes on each change, each plugin on a cluster, and each object.
 */
public record DecisionIntake(Database database, DeadLetters deadLetters)
    implements Consumer<ConsumerRecord<String, byte[]>> {
  private static final Set<String> JOINS =
      codes(Finding.Assigned, Finding.NotSelected, Finding.Withdrawn, Finding.Held);
  private static final Set<String> RENDERS = codes(Finding.Rendered, Finding.Refused, Finding.Held);
  private static final Set<String> PROGRESS =
      codes(Finding.Commanded, Finding.Settled, Finding.Released, Finding.Kept);
  private static final Set<String> EVALUATIONS =
      codes(
          Finding.Passed,
          Finding.Filtered,
          Finding.Deferred,
          Finding.Drifted,
          Finding.Observed,
          Finding.Ignored);

  @Override
  public void accept(ConsumerRecord<String, byte[]> record) {
    Decision decision = deadLetters.decode(Decision.class, record).orElse(null);
    if (decision == null || record.key() == null) {
      return;
    }
    FactWriter writer =
        new FactWriter(
            database,
            RecordPosition.of(SourceTopic.DECISIONS, record),
            decision.getTime().toEpochMilli());
    if (record.key().equals(Topic.HUB_KEY)) {
      decision.getNotes().forEach(note -> ofPlacement(writer, note));
    } else {
      ofReconcile(writer, record.key(), decision);
    }
  }

  private void ofPlacement(FactWriter writer, Note note) {
    if (note.getCluster() == null || note.getPlugin() == null) {
      return;
    }
    Subject subject = Subject.of(note.getCluster(), note.getPlugin());
    IndexedNote indexed = IndexedNote.of(note);
    if (JOINS.contains(note.getCode())) {
      writer.add(FactType.Join, subject, "", indexed, Visibility.DECISION);
    } else if (indexed.is(PlacementReason.StatusPublished)) {
      IndexedNote state =
          IndexedNote.ofText(indexed.details().get(0), indexed.details().get(1), note.getPlugin());
      writer.add(FactType.State, subject, "", state, Visibility.DECISION);
    } else if (indexed.is(PlacementReason.StatusRemoved)) {
      writer.end(FactType.State, subject, "");
    }
  }

  private void ofReconcile(FactWriter writer, String cluster, Decision decision) {
    Map<ObjectRef, List<IndexedNote>> evaluations = new LinkedHashMap<>();
    for (Note note : decision.getNotes()) {
      IndexedNote indexed = IndexedNote.of(note);
      if (note.getObject() != null && EVALUATIONS.contains(note.getCode())) {
        evaluations.computeIfAbsent(note.getObject(), object -> new ArrayList<>()).add(indexed);
      } else if (note.getObject() != null && PROGRESS.contains(note.getCode())) {
        writer.add(
            FactType.Progress, subject(cluster, "", note.getObject()), note.getCode(), indexed);
      } else if (note.getPlugin() != null && RENDERS.contains(note.getCode())) {
        writer.add(
            FactType.Render,
            Subject.of(cluster, note.getPlugin()),
            "",
            indexed,
            Visibility.DECISION);
      } else if (indexed.is(Finding.Unobserved)) {
        Subject subject =
            new Subject(
                cluster,
                "",
                new ObjectCatalog(database).findOrAdd(FleetKind.CLUSTER, cluster).id());
        writer.add(FactType.Reachability, subject, note.getCode(), indexed, Visibility.NOTABLE);
      } else if (indexed.is(Finding.Withdrawn) && note.getPlugin() == null) {
        endObstacles(writer, cluster);
      }
    }
    String input = RecordPosition.of(decision.getInput()).key();
    evaluations.forEach(
        (object, notes) ->
            writer.add(
                FactType.Evaluation,
                subject(cluster, "", object),
                input,
                new IndexedNotes(notes),
                visibility(notes)));
    for (Obstacle obstacle : decision.getObstacles()) {
      Subject subject = subject(cluster, obstacle.getPlugin(), obstacle.getObject());
      if (obstacle.getCode() == null) {
        writer.end(FactType.Obstacle, subject, obstacle.getKey());
      } else {
        writer.add(
            FactType.Obstacle,
            subject,
            obstacle.getKey(),
            IndexedNote.of(obstacle.getCode(), obstacle),
            Visibility.DECISION);
      }
    }
  }

  /** Most changes are those of a status, and are filtered. */
  private static Visibility visibility(List<IndexedNote> evaluation) {
    return evaluation.stream()
            .anyMatch(indexed -> indexed.is(Finding.Drifted) || indexed.is(Finding.Passed))
        ? Visibility.DECISION
        : Visibility.NONE;
  }

  /** When a cluster leaves the fleet, reconcile drops its state without ending each obstacle. */
  private void endObstacles(FactWriter writer, String cluster) {
    FactQueries facts = new FactQueries(database);
    for (String plugin : facts.pluginsOn(cluster)) {
      facts
          .obstacles(Subject.of(cluster, plugin), FactQueries.NOW)
          .forEach(open -> writer.end(FactType.Obstacle, open.subject(), open.key()));
    }
  }

  private Subject subject(String cluster, String plugin, ObjectRef object) {
    return new Subject(
        cluster, plugin, new ObjectCatalog(database).findOrAdd(cluster, object).id());
  }

  private static Set<String> codes(Finding... findings) {
    return Arrays.stream(findings).map(Finding::name).collect(Collectors.toUnmodifiableSet());
  }
}
