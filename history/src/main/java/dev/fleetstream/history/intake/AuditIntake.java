package dev.fleetstream.history.intake;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.SourceTopic;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.FactWriter;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.kafka.client.DeadLetters;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Indexes the audit topic. */
public record AuditIntake(Database database, DeadLetters deadLetters)
    implements Consumer<ConsumerRecord<String, byte[]>> {
  @Override
  public void accept(ConsumerRecord<String, byte[]> record) {
    deadLetters
        .decode(AuditRecord.class, record)
        .ifPresent(
            audit -> {
              long object =
                  audit.getObject() == null
                      ? 0
                      : new ObjectCatalog(database)
                          .findOrAdd(audit.getCluster(), audit.getObject())
                          .id();
              new FactWriter(
                      database,
                      RecordPosition.of(SourceTopic.AUDIT, record),
                      audit.getTime().toEpochMilli())
                  .addAudit(
                      new Subject(audit.getCluster(), audit.getPlugin(), object),
                      Objects.toString(audit.getOutcome(), audit.getAction().name()),
                      record.value());
            });
  }
}
