package dev.fleetstream.history;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.kafka.KafkaSettings;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kafka.TopicSetup;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Answers what the fleet's state is and what was done to it. Answers are partial until ready. */
public final class History implements Service {
  private final KafkaSettings kafka;
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private final Database database;
  private final StatusTable status;
  private final AuditIndex audit;
  private final Follower statusFollower;
  private final Follower auditFollower;

  /** Opens or creates the index in a folder that no other process uses. */
  public History(KafkaSettings kafka, Path dataDir, MeterRegistry meters) {
    this.kafka = kafka;
    database = new Database(dataDir.resolve("index-v1.sqlite"));
    status = new StatusTable(new Decoder<>(StatusEntry.class, Topic.STATUS, meters));
    audit = new AuditIndex(database, new Decoder<>(AuditRecord.class, Topic.AUDIT, meters));
    statusFollower = new Follower(kafka, Topic.STATUS, status, failure::complete);
    auditFollower = new Follower(kafka, Topic.AUDIT, audit, failure::complete);
  }

  @Override
  public void start() {
    TopicSetup.ensure(kafka);
    statusFollower.start();
    auditFollower.start();
  }

  public FleetStatus status(Scope scope) {
    return status.select(scope);
  }

  /** Why {@link #status} may be partial or old. A long audit rebuild does not hold it up. */
  public Optional<String> statusBehind() {
    return statusFollower.behind();
  }

  public AuditPage audit(AuditQuery query) {
    return audit.select(query);
  }

  /** Why {@link #audit} may lack records. */
  public Optional<String> auditBehind() {
    return auditFollower.behind();
  }

  @Override
  public Optional<String> notReady() {
    return statusBehind().or(this::auditBehind);
  }

  @Override
  public CompletionStage<Throwable> failure() {
    return failure;
  }

  @Override
  public void close() {
    statusFollower.close();
    auditFollower.close();
    database.close();
  }
}
