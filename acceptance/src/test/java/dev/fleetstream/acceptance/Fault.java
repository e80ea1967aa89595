package dev.fleetstream.acceptance;

import java.util.Locale;

/** The kinds of fault in a {@link Storm}. */
enum Fault {
  KILL_EVENT_SOURCE,
  KILL_RECONCILER,
  KILL_APPLIER,
  KILL_CONSOLE,
  FREEZE_EVENT_SOURCE,
  FREEZE_RECONCILER,
  FREEZE_APPLIER,
  RESTART_BROKER,
  STOP_MEMBER,
  STOP_HUB,
  COMPACT_ETCD,
  WIPE_FOLDER,
  ADD_INSTANCE,
  REMOVE_INSTANCE,
  LOSE_OFFSETS,
  LOSE_COMMANDS,
  OLD_FOLDER,
  DROP_CONNECTIONS,
  ROLL_BROKERS,
  LOSE_BROKER;

  /** Whether it is in every deck. A broker is lost only once. */
  boolean repeats() {
    return this != LOSE_BROKER && (this != ROLL_BROKERS || Brokers.COUNT > 1);
  }

  /** Whether it can lose a server's answer to an applier, or the outcome that reports it. */
  boolean mayLoseAnswers() {
    return switch (this) {
      case KILL_EVENT_SOURCE,
          FREEZE_EVENT_SOURCE,
          KILL_RECONCILER,
          FREEZE_RECONCILER,
          KILL_CONSOLE,
          COMPACT_ETCD ->
          false;
      default -> true;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
