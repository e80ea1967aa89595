package dev.fleetstream.decide.predicates;

import dev.fleetstream.avro.state.LiveState;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A new version of an owned object, with what is stored of it and of the last one.
 *
 * @param before null if nothing was known of the object
 * @param dryRunOutdated a dry run had found the last version fit for adoption
 */
public record ObjectUpdate(
    Change json, @Nullable LiveState before, LiveState after, boolean dryRunOutdated) {
  public boolean differsIn(Function<LiveState, @Nullable Object> aspect) {
    return before == null || !Objects.equals(aspect.apply(before), aspect.apply(after));
  }

  /** The object was created, deleted or replaced, or its deletion began or advanced. */
  public boolean isLifecycleStep() {
    return before == null
        ? json.after() != null
        : differsIn(live -> live.getVersion().getUid()) || differsIn(LiveState::getTerminating);
  }
}
