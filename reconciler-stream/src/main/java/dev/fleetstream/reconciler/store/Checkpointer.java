package dev.fleetstream.reconciler.store;

import dev.fleetstream.avro.CheckpointPart;
import dev.fleetstream.avro.StoreEntry;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.schemas.wire.Topic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * Copies one partition's store to the checkpoints topic, a little at a time and between records. An
 * entry that changes during the scan is sent again, so the parts add up to the store as it is at
 * the last one.
 */
public final class Checkpointer {
  private static final int PART_BYTES = 1 << 20;
  private static final int PARTS_AT_ONCE = 4;

  private final Decider<?> decider;
  private final int partition;
  private final int partitions;
  private final Duration interval;
  private final StreamsStore store;
  private final NavigableSet<String> changed = new TreeSet<>();

  private boolean due;
  private @Nullable Input decided;
  private String cursor = "";
  private boolean scanned;
  private int index;

  public Checkpointer(
      Decider<?> decider,
      int partition,
      int partitions,
      Duration interval,
      KeyValueStore<String, byte[]> store) {
    this.decider = decider;
    this.partition = partition;
    this.partitions = partitions;
    this.interval = interval;
    this.store = new StreamsStore(store, this::written);
  }

  /** All writes have to go through this. */
  public Store store() {
    return store;
  }

  public void decided(Input input) {
    decided = input;
  }

  /** Does a bounded piece of whatever is due, and returns the milliseconds until there is more. */
  public long advance(long now, Consumer<Output> writer) {
    if (!due) {
      long pause = lastTaken(now) + interval.toMillis() - now;
      if (pause > 0) {
        return pause;
      }
      // A checkpoint is usable only while the log has the records after it, so write a new one.
      due = true;
      decided = null;
      writer.accept(new Output(decider.topic(), keyOfThisPartition(), decider.tick(now)));
      return 0;
    }
    for (int i = 0; i < PARTS_AT_ONCE && due && decided != null; i++) {
      CheckpointPart part = nextPart(decided);
      writer.accept(new Output(Topic.CHECKPOINTS, decider.name() + "/" + partition, part));
      if (part.getComplete()) {
        due = false;
        scanned = false;
        cursor = "";
        index = 0;
        recordTaken(now);
      }
    }
    return 0;
  }

  private CheckpointPart nextPart(Input after) {
    List<StoreEntry> entries = new ArrayList<>();
    int[] bytes = {0};
    BiPredicate<String, byte @Nullable []> add =
        (key, value) -> {
          entries.add(new StoreEntry(key, value == null ? null : ByteBuffer.wrap(value)));
          bytes[0] += key.length() + (value == null ? 0 : value.length);
          return bytes[0] < PART_BYTES;
        };
    // A large entry gets a part to itself, so that the part fits wherever the entry does.
    Predicate<byte @Nullable []> fits =
        value -> entries.isEmpty() || value == null || value.length < PART_BYTES;
    if (!scanned) {
      scanned =
          store.scan(
              cursor,
              (key, value) -> {
                if (!fits.test(value)) {
                  return false;
                }
                cursor = key;
                return TopologyKeys.includes(key) || add.test(key, value);
              });
    }
    boolean room = scanned && bytes[0] < PART_BYTES;
    while (room && !changed.isEmpty()) {
      String key = changed.first();
      byte[] value = store.get(key);
      if (!fits.test(value)) {
        break;
      }
      changed.remove(key);
      room = add.test(key, value);
    }
    return new CheckpointPart(
        index++,
        scanned && changed.isEmpty(),
        after.position(),
        Instant.ofEpochMilli(after.timestamp()),
        Step.LOGIC_VERSION,
        entries);
  }

  /**
   * RocksDB and Java sort some characters differently, so even a key ahead of the scan is noted.
   */
  private void written(String key) {
    if (index > 0 && !TopologyKeys.includes(key)) {
      changed.add(key);
    }
  }

  /**
   * After an upgrade this is 0, since a replay of the new release's decisions needs a checkpoint
   * soon.
   */
  private long lastTaken(long now) {
    byte[] last = store.get(TopologyKeys.LAST_CHECKPOINT);
    if (last == null) {
      recordTaken(now);
      return now;
    }
    ByteBuffer fields = ByteBuffer.wrap(last);
    return fields.getInt() == Step.LOGIC_VERSION ? fields.getLong() : 0;
  }

  private void recordTaken(long now) {
    store.put(
        TopologyKeys.LAST_CHECKPOINT,
        ByteBuffer.allocate(Integer.BYTES + Long.BYTES)
            .putInt(Step.LOGIC_VERSION)
            .putLong(now)
            .array());
  }

  /** A record key that the partitioner sends to this partition. No cluster can have such a name. */
  public String keyOfThisPartition() {
    return IntStream.iterate(0, i -> i + 1)
        .mapToObj(i -> "_checkpoint-" + i)
        .filter(key -> FixedPartitioner.partitionOf(key, partitions) == partition)
        .findFirst()
        .orElseThrow();
  }
}
