package dev.fleetstream.reconciler.input;

import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.LogClock;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.reconciler.store.TopologyKeys;
import java.nio.ByteBuffer;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Keeps in the store how far its partition has been decided, because Kafka forgets a group's
 * offsets and then starts it at the beginning. An offset alone does not tell that a record is old:
 * after a log has lost its tail, new records get the same offsets, but later timestamps.
 */
public final class DecidedOffset {
  /** Transaction markers leave smaller gaps between offsets all the time. */
  private static final int SUSPICIOUS_GAP = 8;

  /** The last offset that was decided, and the greatest timestamp up to there. */
  private record Progress(long offset, long timestamp) {
    static final Progress NONE = new Progress(-1, Long.MIN_VALUE);
  }

  private final Store store;
  private final TopicBounds bounds;
  private final BiConsumer<Position, String> onReset;
  private @Nullable Progress progress;
  private boolean skipping;

  public DecidedOffset(Store store, TopicBounds bounds, BiConsumer<Position, String> onReset) {
    this.store = store;
    this.bounds = bounds;
    this.onReset = onReset;
  }

  /** Whether the record has yet to be decided. If so, it counts as decided from now on. */
  public boolean advanceTo(Input input) {
    Position at = input.position();
    boolean first = progress == null;
    Progress last = progress == null ? load(input) : progress;
    boolean behind = at.getOffset() <= last.offset();
    if (behind && input.timestamp() <= last.timestamp()) {
      if (!skipping) {
        skipping = true;
        save(last);
        onReset.accept(
            at,
            "the reconciler's offset has expired, or moved back to %d. It passes over what it has decided, up to offset %d"
                .formatted(at.getOffset(), last.offset()));
      }
      return false;
    }
    long gap = at.getOffset() - last.offset() - 1;
    if (behind && !skipping) {
      onReset.accept(
          at,
          "the log has lost offsets %d to %d, which the reconciler had decided. It goes on with the new records there"
              .formatted(at.getOffset(), last.offset()));
    } else if (gap > (first ? 0 : SUSPICIOUS_GAP)) {
      long start = bounds.start(partitionOf(at)).orElse(0);
      if (start > last.offset() + 1) {
        onReset.accept(
            at,
            "retention removed offsets %d to %d before the reconciler read them. The hub and the members are listed again"
                .formatted(last.offset() + 1, start - 1));
      }
    }
    skipping = false;
    save(new Progress(at.getOffset(), Math.max(last.timestamp(), input.timestamp())));
    return true;
  }

  private Progress load(Input first) {
    byte[] stored = store.get(TopologyKeys.DECIDED_OFFSET);
    if (stored != null) {
      ByteBuffer fields = ByteBuffer.wrap(stored);
      return new Progress(fields.getLong(), fields.getLong());
    }
    OptionalLong clock = LogClock.storedIn(store);
    if (clock.isEmpty()) {
      return Progress.NONE;
    }
    // A store of 0.1.0 has only the greatest timestamp, which the next new record may share.
    Position at = first.position();
    boolean movedBack = first.timestamp() < clock.getAsLong() || at.getOffset() == 0;
    long end = movedBack ? bounds.endAtStartup(partitionOf(at)) : at.getOffset();
    return new Progress(end - 1, clock.getAsLong());
  }

  private void save(Progress next) {
    progress = next;
    store.put(
        TopologyKeys.DECIDED_OFFSET,
        ByteBuffer.allocate(2 * Long.BYTES)
            .putLong(next.offset())
            .putLong(next.timestamp())
            .array());
  }

  private static TopicPartition partitionOf(Position position) {
    return new TopicPartition(position.getTopic(), position.getPartition());
  }
}
