package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Pace;
import dev.fleetstream.kube.objects.ObjectRefs;
import org.jspecify.annotations.Nullable;

/**
 * Notices that an object is rewritten again and again in answer to the cluster, and slows that
 * down.
 */
final class Pacing {
  private static final int LOOP = 10;
  private static final long PAUSE_MILLIS = 10_000;

  private Pacing() {}

  /** The pace once another write is needed. A changed spec starts afresh. */
  static @Nullable Pace after(Impulse impulse, @Nullable Pace pace, long now) {
    if (impulse.rival() == null) {
      return null;
    }
    return pace == null || (now >= pace.getLast() + PAUSE_MILLIS && !isLooping(pace))
        ? new Pace(0, 0L, impulse.rival())
        : new Pace(pace.getStreak(), pace.getLast(), impulse.rival());
  }

  static void wrote(@Nullable Pace pace, long now) {
    if (pace != null) {
      pace.setStreak(Math.min(LOOP, pace.getStreak() + 1));
      pace.setLast(now);
    }
  }

  /** The pace while no write is needed. A loop is over once a whole pause has been quiet. */
  static @Nullable Pace atRest(@Nullable Pace pace, long now) {
    return pace == null || now >= pace.getLast() + PAUSE_MILLIS ? null : pace;
  }

  static boolean isLooping(@Nullable Pace pace) {
    return pace != null && pace.getStreak() >= LOOP;
  }

  static long notBefore(@Nullable Pace pace) {
    return pace != null && isLooping(pace) ? pace.getLast() + PAUSE_MILLIS : 0;
  }

  static String describe(ObjectRef object, @Nullable Pace pace) {
    return "%s is in a loop with %s, and is now written at most once in %s s. Stop the other writer, or see drift.ignore and the hooks' changes"
        .formatted(
            ObjectRefs.describe(object), requireNonNull(pace).getRival(), PAUSE_MILLIS / 1_000);
  }
}
