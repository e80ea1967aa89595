package dev.fleetstream.history.intake;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Brief;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.Filer;
import dev.fleetstream.history.index.Lookups;
import dev.fleetstream.history.index.Place;
import dev.fleetstream.history.index.Remark;
import dev.fleetstream.history.index.Source;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.index.Weight;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.LabelSelector;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tools.jackson.databind.JsonNode;

/**
 * Indexes the events topic: the members' objects, contact with them, and what they were assigned.
 */
public record EventIntake(Database database) implements Consumer<ConsumerRecord<String, byte[]>> {
  private static final String UNREACHABLE = "Unreachable";

  @Override
  public void accept(ConsumerRecord<String, byte[]> record) {
    if (record.key() != null) {
      Filer filer = new Filer(database, Place.of(Source.EVENTS, record), record.timestamp());
      Decoding.with(ClusterEvent.class, record, event -> take(filer, record.key(), event));
    }
  }

  private void take(Filer filer, String cluster, ClusterEvent event) {
    Watches watches = new Watches(database, cluster);
    if (watches.isStale(event.getEpoch())) {
      return;
    }
    if (event.getClaim() != null) {
      watches.claim(filer.place().offset());
    } else if (event.getChange() != null) {
      new MemberVersions(filer, cluster).changed(event.getChange());
    } else if (event.getListed() != null) {
      new MemberVersions(filer, cluster).listed(event.getListed());
    } else if (event.getOutcome() != null) {
      new Echoes(database).settled(cluster, event.getOutcome());
    } else if (event.getFacts() != null) {
      contact(filer, cluster, event.getFacts());
    } else if (event.getAssignment() != null) {
      Assignment assignment = event.getAssignment();
      brief(
          filer,
          Subject.of(cluster, assignment.getPlugin()),
          new Brief(
              Place.of(assignment.getCause()),
              parameters(assignment),
              hooks(assignment),
              assignment.getReleases().stream()
                  .map(release -> Lookups.key(release.getName(), release.getRevision()))
                  .toList()));
    } else if (event.getWithdrawal() != null) {
      Withdrawal withdrawal = event.getWithdrawal();
      brief(
          filer,
          Subject.of(cluster, withdrawal.getPlugin()),
          new Brief(Place.of(withdrawal.getCause()), List.of(), List.of(), List.of()));
    }
  }

  private static void brief(Filer filer, Subject subject, Brief brief) {
    filer.add(Aspect.Brief, subject, brief.cause().key(), brief);
  }

  /** A timeline shows only that contact was lost or regained. Any report may be a write's cause. */
  private void contact(Filer filer, String cluster, ClusterFacts facts) {
    Subject subject =
        new Subject(cluster, "", new Catalog(database).enter(FleetKind.CLUSTER, cluster).id());
    boolean wasLost =
        new Facts(database)
            .latest(subject, Aspect.Contact, Facts.NOW, 100).stream()
                .filter(fact -> fact.place().source() == Source.EVENTS)
                .findFirst()
                .filter(fact -> fact.key().equals(UNREACHABLE))
                .isPresent();
    Remark remark =
        facts.getReachable()
            ? new Remark(
                "Reachable",
                wasLost
                    ? "the cluster answers again"
                    : "the cluster reported its version and its APIs",
                null)
            : new Remark(
                UNREACHABLE,
                requireNonNullElse(facts.getProblem(), "the cluster does not answer"),
                null);
    filer.add(
        Aspect.Contact,
        subject,
        remark.code(),
        remark,
        facts.getReachable() == wasLost ? Weight.NOTABLE : Weight.NONE);
  }

  private static List<Brief.Parameter> parameters(Assignment assignment) {
    JsonNode merged = Json.parse(assignment.getParameters());
    return assignment.getLayers().stream()
        .flatMap(
            layer ->
                layer.getPaths().stream()
                    .map(
                        path ->
                            new Brief.Parameter(
                                path, Json.write(merged.at(path)), layer.getName())))
        .sorted(comparing(Brief.Parameter::path))
        .toList();
  }

  private static List<Brief.Target> hooks(Assignment assignment) {
    return Json.parse(assignment.getSpec())
        .path("hooks")
        .valueStream()
        .map(
            hook ->
                new Brief.Target(
                    Json.text(hook, "/name"),
                    Json.text(hook, "/target/kind"),
                    Json.text(hook, "/target/namespace"),
                    Json.text(hook, "/target/name"),
                    hook.at("/target/selector").isObject()
                        ? Json.bind(hook.at("/target/selector"), LabelSelector.class).spelt()
                        : ""))
        .toList();
  }
}
