package dev.fleetstream.decide.reconcile.state.lifecycle;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.WriteLoop;
import dev.fleetstream.avro.state.WriteState;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.ObstacleReason;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Notices that an object is rewritten again and again in answer to another writer, and slows that
 * down.
 */
public final class WriteLoopLimiter {
  private static final int WRITES_IN_A_LOOP = 10;
  private static final long PAUSE_MILLIS = 10_000;

  private WriteLoopLimiter() {}

  /** Once another write is needed. A changed spec starts the count afresh. */
  static @Nullable WriteLoop afterCause(WriteCause cause, @Nullable WriteLoop loop, long now) {
    if (cause.otherWriter() == null) {
      return null;
    }
    return loop == null || (now >= loop.getLast() + PAUSE_MILLIS && !isLooping(loop))
        ? new WriteLoop(0, 0L, cause.otherWriter())
        : new WriteLoop(loop.getStreak(), loop.getLast(), cause.otherWriter());
  }

  static void countWrite(@Nullable WriteLoop loop, long now) {
    if (loop != null) {
      loop.setStreak(Math.min(WRITES_IN_A_LOOP, loop.getStreak() + 1));
      loop.setLast(now);
    }
  }

  /** While no write is needed. A loop is over once a whole pause has been quiet. */
  static @Nullable WriteLoop atRest(@Nullable WriteLoop loop, long now) {
    return loop == null || now >= loop.getLast() + PAUSE_MILLIS ? null : loop;
  }

  static long notBefore(@Nullable WriteLoop loop) {
    return loop != null && isLooping(loop) ? loop.getLast() + PAUSE_MILLIS : 0;
  }

  /** Empty unless the object is in a loop. */
  public static Optional<Conclusion> trouble(ObjectRef object, WriteState writes) {
    return Optional.ofNullable(writes.getLoop())
        .filter(WriteLoopLimiter::isLooping)
        .map(
            loop ->
                ObstacleReason.WriteLoop.with(
                    ObjectRefs.describe(object),
                    String.valueOf(loop.getOtherWriter()),
                    PAUSE_MILLIS / 1_000));
  }

  private static boolean isLooping(WriteLoop loop) {
    return loop.getStreak() >= WRITES_IN_A_LOOP;
  }
}
