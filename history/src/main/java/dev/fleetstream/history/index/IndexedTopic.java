package dev.fleetstream.history.index;

import static java.util.stream.Collectors.toMap;

import dev.fleetstream.history.fact.SourceTopic;
import dev.fleetstream.history.follow.TopicView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** One topic's part of the index. Facts and the offsets that they came from commit together. */
public final class IndexedTopic implements TopicView {
  /** How far a partition has been read. */
  public record Progress(int partition, String topicId, long next) {}

  private final Database database;
  private final SourceTopic source;
  private final Consumer<ConsumerRecord<String, byte[]>> intake;

  /** The intake writes the facts of one record. */
  public IndexedTopic(
      Database database, SourceTopic source, Consumer<ConsumerRecord<String, byte[]>> intake) {
    this.database = database;
    this.source = source;
    this.intake = intake;
  }

  /** By partition. Call it within a transaction. */
  public static List<Progress> progress(Database database, SourceTopic source) {
    return database.query(
        "SELECT part, topic_id, next FROM progress WHERE source = ? ORDER BY part",
        row -> new Progress(row.getInt(1), row.getString(2), row.getLong(3)),
        source.number());
  }

  @Override
  public Map<Integer, Long> resume(String topicId, int partitions) {
    return database.transact(
        () -> {
          if (database.update(
                  "DELETE FROM progress WHERE source = ? AND topic_id <> ?",
                  source.number(),
                  topicId)
              > 0) {
            new Retention(database).deleteAll(source);
          }
          for (int partition = 0; partition < partitions; partition++) {
            database.update(
                "INSERT OR IGNORE INTO progress VALUES (?, ?, ?, 0)",
                source.number(),
                partition,
                topicId);
          }
          return progress(database, source).stream()
              .collect(toMap(Progress::partition, Progress::next));
        });
  }

  @Override
  public void accept(Iterable<ConsumerRecord<String, byte[]>> records) {
    database.transact(
        () -> {
          Map<Integer, Long> next = new HashMap<>();
          for (ConsumerRecord<String, byte[]> record : records) {
            intake.accept(record);
            next.put(record.partition(), record.offset() + 1);
          }
          next.forEach(
              (partition, offset) ->
                  database.update(
                      "UPDATE progress SET next = ? WHERE source = ? AND part = ?",
                      offset,
                      source.number(),
                      partition));
          return next;
        });
  }

  @Override
  public void expire(Map<Integer, Long> starts) {
    new Retention(database).expire(source, starts);
  }
}
