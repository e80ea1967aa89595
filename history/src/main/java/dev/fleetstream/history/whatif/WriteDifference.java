package dev.fleetstream.history.whatif;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.FieldChange;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A write that only one of the two runs makes, or that they make with different content.
 *
 * @param recorded null if only the run with the proposal makes it
 * @param other null if only the recorded run makes it
 * @param diff what the other write changes in the recorded one, or in the object
 */
public record WriteDifference(
    Instant time, @Nullable Command recorded, @Nullable Command other, List<FieldChange> diff) {
  public CommandHeader header() {
    return requireNonNullElse(other, recorded).getHeader();
  }

  /**
   * For the object of a Helm hook: the event that it is written for, such as "pre-install", or
   * empty if it is only cleaned up. Else null.
   */
  public @Nullable String hook() {
    return requireNonNullElse(other, recorded).getHook();
  }

  /** "create", "change", "patch", "delete", "evict" or "release". */
  public String verb() {
    Command command = requireNonNullElse(other, recorded);
    Action action = command.getHeader().getAction();
    if (action == Action.Apply) {
      return command.getUid() == null ? "create" : "change";
    }
    return action.name().toLowerCase(Locale.ROOT);
  }
}
