package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.state.PluginEntry;
import org.jspecify.annotations.Nullable;

/** The hub record behind an assignment, and the field manager behind that record. */
record Cause(Position position, @Nullable String changedBy) {
  /** The plugin's last change. */
  static Cause of(PluginEntry plugin) {
    return new Cause(plugin.getCause(), plugin.getChangedBy());
  }
}
