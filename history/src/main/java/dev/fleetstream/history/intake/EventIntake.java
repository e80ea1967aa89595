package dev.fleetstream.history.intake;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.HelmLookups;
import dev.fleetstream.history.fact.IndexedAssignment;
import dev.fleetstream.history.fact.IndexedNote;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.SourceTopic;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.fact.Visibility;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.FactWriter;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.LabelSelector;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tools.jackson.databind.JsonNode;

/** Indexes the events topic: the members' objects, their reachability, and their assignments. */
public record EventIntake(Database database) implements Consumer<ConsumerRecord<String, byte[]>> {
  private static final String UNREACHABLE = "Unreachable";

  @Override
  public void accept(ConsumerRecord<String, byte[]> record) {
    if (record.key() != null) {
      FactWriter writer =
          new FactWriter(
              database, RecordPosition.of(SourceTopic.EVENTS, record), record.timestamp());
      InputDecoder.with(ClusterEvent.class, record, event -> index(writer, record.key(), event));
    }
  }

  private void index(FactWriter writer, String cluster, ClusterEvent event) {
    WatchState watches = new WatchState(database, cluster);
    if (watches.isStale(event.getEpoch())) {
      return;
    }
    if (event.getClaim() != null) {
      watches.startEpoch(writer.position().offset());
    } else if (event.getChange() != null) {
      new MemberVersions(writer, cluster).changed(event.getChange());
    } else if (event.getListed() != null) {
      new MemberVersions(writer, cluster).listed(event.getListed());
    } else if (event.getOutcome() != null) {
      new OwnWrites(database).recordOutcome(cluster, event.getOutcome());
    } else if (event.getFacts() != null) {
      addReachability(writer, cluster, event.getFacts());
    } else if (event.getAssignment() != null) {
      Assignment assignment = event.getAssignment();
      addAssignment(
          writer,
          Subject.of(cluster, assignment.getPlugin()),
          new IndexedAssignment(
              RecordPosition.of(assignment.getCause()),
              parameters(assignment),
              hooks(assignment),
              assignment.getReleases().stream()
                  .map(release -> HelmLookups.key(release.getName(), release.getRevision()))
                  .toList()));
    } else if (event.getWithdrawal() != null) {
      Withdrawal withdrawal = event.getWithdrawal();
      addAssignment(
          writer,
          Subject.of(cluster, withdrawal.getPlugin()),
          new IndexedAssignment(
              RecordPosition.of(withdrawal.getCause()), List.of(), List.of(), List.of()));
    }
  }

  private static void addAssignment(
      FactWriter writer, Subject subject, IndexedAssignment assignment) {
    writer.add(FactType.Assignment, subject, assignment.cause().key(), assignment);
  }

  /**
   * Every report is stored, as any may cause a write. A timeline shows only changes of
   * reachability.
   */
  private void addReachability(FactWriter writer, String cluster, ClusterFacts facts) {
    Subject subject =
        new Subject(
            cluster, "", new ObjectCatalog(database).findOrAdd(FleetKind.CLUSTER, cluster).id());
    boolean wasLost =
        new FactQueries(database)
            .latest(subject, FactType.Reachability, FactQueries.NOW, 100).stream()
                .filter(fact -> fact.position().source() == SourceTopic.EVENTS)
                .findFirst()
                .filter(fact -> fact.key().equals(UNREACHABLE))
                .isPresent();
    IndexedNote note =
        facts.getReachable()
            ? IndexedNote.ofText(
                "Reachable",
                wasLost
                    ? "the cluster answers again"
                    : "the cluster reported its version and its APIs",
                null)
            : IndexedNote.ofText(
                UNREACHABLE,
                requireNonNullElse(facts.getProblem(), "the cluster does not answer"),
                null);
    writer.add(
        FactType.Reachability,
        subject,
        note.code(),
        note,
        facts.getReachable() == wasLost ? Visibility.NOTABLE : Visibility.NONE);
  }

  private static List<IndexedAssignment.Parameter> parameters(Assignment assignment) {
    JsonNode merged = Json.parse(assignment.getParameters());
    return assignment.getLayers().stream()
        .flatMap(
            layer ->
                layer.getPaths().stream()
                    .map(
                        path ->
                            new IndexedAssignment.Parameter(
                                path, Json.write(merged.at(path)), layer.getName())))
        .sorted(comparing(IndexedAssignment.Parameter::path))
        .toList();
  }

  private static List<IndexedAssignment.Target> hooks(Assignment assignment) {
    return Json.parse(assignment.getSpec())
        .path("hooks")
        .valueStream()
        .map(
            hook ->
                new IndexedAssignment.Target(
                    Json.text(hook, "/name"),
                    Json.text(hook, "/target/kind"),
                    Json.text(hook, "/target/namespace"),
                    Json.text(hook, "/target/name"),
                    hook.at("/target/selector").isObject()
                        ? Json.bind(hook.at("/target/selector"), LabelSelector.class).asText()
                        : ""))
        .toList();
  }
}
