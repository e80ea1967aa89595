package dev.fleetstream.reconciler.store;

/** The keys that the topology keeps for itself in a decider's store. No checkpoint holds them. */
public final class TopologyKeys {
  private static final String PREFIX = "topology/";

  public static final String DECIDED_OFFSET = PREFIX + "decided";

  /** Followed by the key of a status record. */
  public static final String APPLYING_SINCE = PREFIX + "applying/";

  public static final String DATA_VERSION = PREFIX + "version";

  /** The logic version and the time of the last checkpoint. */
  static final String LAST_CHECKPOINT = "checkpoint/last";

  private TopologyKeys() {}

  public static boolean includes(String key) {
    return key.startsWith(PREFIX) || key.equals(LAST_CHECKPOINT);
  }
}
