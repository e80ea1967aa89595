package dev.fleetstream.history.intake;

import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Obstacle;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.Filer;
import dev.fleetstream.history.index.Place;
import dev.fleetstream.history.index.Remark;
import dev.fleetstream.history.index.Remarks;
import dev.fleetstream.history.index.Source;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.index.Weight;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Sentences;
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

/** Indexes the decisions topic: what was concluded of each change, each pairing and each object. */
public record DecisionIntake(Database database, DeadLetters deadLetters)
    implements Consumer<ConsumerRecord<String, byte[]>> {
  private static final Set<String> JOINS =
      codes(Finding.Assigned, Finding.NotSelected, Finding.Withdrawn, Finding.Held);
  private static final Set<String> RENDERS = codes(Finding.Rendered, Finding.Refused, Finding.Held);
  private static final Set<String> PROGRESS =
      codes(Finding.Commanded, Finding.Settled, Finding.Released, Finding.Kept);
  private static final Set<String> VERDICTS =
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
    Filer filer =
        new Filer(database, Place.of(Source.DECISIONS, record), decision.getTime().toEpochMilli());
    if (record.key().equals(Topic.HUB_KEY)) {
      decision.getNotes().forEach(note -> ofPlacement(filer, note));
    } else {
      ofReconcile(filer, record.key(), decision);
    }
  }

  private void ofPlacement(Filer filer, Note note) {
    if (note.getCluster() == null || note.getPlugin() == null) {
      return;
    }
    Subject subject = Subject.of(note.getCluster(), note.getPlugin());
    Remark remark = Remark.of(note);
    if (JOINS.contains(note.getCode())) {
      filer.add(Aspect.Join, subject, "", remark, Weight.DECISION);
    } else if (remark.is(Finding.Published)) {
      String[] parts = Sentences.of(note).split(": ", 2);
      if (parts.length == 2) {
        filer.add(
            Aspect.State,
            subject,
            "",
            new Remark(parts[0], parts[1], note.getPlugin()),
            Weight.DECISION);
      } else {
        filer.end(Aspect.State, subject, "");
      }
    }
  }

  private void ofReconcile(Filer filer, String cluster, Decision decision) {
    Map<ObjectRef, List<Remark>> verdicts = new LinkedHashMap<>();
    for (Note note : decision.getNotes()) {
      Remark remark = Remark.of(note);
      if (note.getObject() != null && VERDICTS.contains(note.getCode())) {
        verdicts.computeIfAbsent(note.getObject(), object -> new ArrayList<>()).add(remark);
      } else if (note.getObject() != null && PROGRESS.contains(note.getCode())) {
        filer.add(Aspect.Progress, subject(cluster, "", note.getObject()), note.getCode(), remark);
      } else if (note.getPlugin() != null && RENDERS.contains(note.getCode())) {
        filer.add(
            Aspect.Render, Subject.of(cluster, note.getPlugin()), "", remark, Weight.DECISION);
      } else if (remark.is(Finding.Unobserved)) {
        Subject subject =
            new Subject(cluster, "", new Catalog(database).enter(FleetKind.CLUSTER, cluster).id());
        filer.add(Aspect.Contact, subject, note.getCode(), remark, Weight.NOTABLE);
      } else if (remark.is(Finding.Withdrawn) && note.getPlugin() == null) {
        endObstacles(filer, cluster);
      }
    }
    String input = Place.of(decision.getInput()).key();
    verdicts.forEach(
        (object, remarks) ->
            filer.add(
                Aspect.Verdict,
                subject(cluster, "", object),
                input,
                new Remarks(remarks),
                weight(remarks)));
    for (Obstacle obstacle : decision.getObstacles()) {
      Subject subject = subject(cluster, obstacle.getPlugin(), obstacle.getObject());
      if (obstacle.getCode() == null) {
        filer.end(Aspect.Obstacle, subject, obstacle.getKey());
      } else {
        filer.add(
            Aspect.Obstacle,
            subject,
            obstacle.getKey(),
            new Remark(obstacle.getCode(), Sentences.of(obstacle), obstacle.getPlugin()),
            Weight.DECISION);
      }
    }
  }

  /** Most changes are those of a status, and are filtered. */
  private static Weight weight(List<Remark> verdict) {
    return verdict.stream()
            .anyMatch(remark -> remark.is(Finding.Drifted) || remark.is(Finding.Passed))
        ? Weight.DECISION
        : Weight.NONE;
  }

  /** Reconcile forgets a cluster that leaves the fleet as a whole. */
  private void endObstacles(Filer filer, String cluster) {
    Facts facts = new Facts(database);
    for (String plugin : facts.pluginsOn(cluster)) {
      facts
          .obstacles(Subject.of(cluster, plugin), Facts.NOW)
          .forEach(open -> filer.end(Aspect.Obstacle, open.subject(), open.key()));
    }
  }

  private Subject subject(String cluster, String plugin, ObjectRef object) {
    return new Subject(cluster, plugin, new Catalog(database).enter(cluster, object).id());
  }

  private static Set<String> codes(Finding... findings) {
    return Arrays.stream(findings).map(Finding::name).collect(Collectors.toUnmodifiableSet());
  }
}
