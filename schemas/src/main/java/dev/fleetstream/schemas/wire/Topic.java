package dev.fleetstream.schemas.wire;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.CheckpointPart;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.WatchPlan;
import org.apache.avro.Schema;

/** Fleetstream's topics. {@link KafkaSettings#name} gives their full names. */
public enum Topic {
  HUB("hub", HubEvent.getClassSchema()),
  EVENTS("events", ClusterEvent.getClassSchema()),
  COMMANDS("commands", Command.getClassSchema()),
  AUDIT("audit", AuditRecord.getClassSchema()),
  DECISIONS("decisions", Decision.getClassSchema()),
  WATCHES("watches", WatchPlan.getClassSchema()),
  STATUS("status", StatusEntry.getClassSchema()),
  RENDERS("renders", RenderRequest.getClassSchema()),
  CHECKPOINTS("checkpoints", CheckpointPart.getClassSchema()),
  DEAD_LETTERS("dead-letters", DeadLetter.getClassSchema());

  /** Stands for the hub where a key is a cluster's name. No cluster can be named so. */
  public static final String HUB_KEY = "_hub";

  /**
   * A header on what the topology writes: the "partition-offset" of the record that it was decided
   * on.
   */
  public static final String INPUT_HEADER = "fleetstream-input";

  /**
   * On a command that was decided after a start, before the hub was listed. No applier starts it.
   */
  public static final String UNCONFIRMED_HEADER = "fleetstream-unconfirmed";

  private final String suffix;

  @SuppressWarnings("ImmutableEnumChecker") // Nothing changes a generated schema.
  private final Schema schema;

  Topic(String suffix, Schema schema) {
    this.suffix = suffix;
    this.schema = schema;
  }

  public String suffix() {
    return suffix;
  }

  /** The schema of the topic's values. */
  public Schema schema() {
    return schema;
  }

  /** Whether all its records have one order. */
  public boolean hasOnePartition() {
    return this == HUB || this == STATUS || this == RENDERS || this == DEAD_LETTERS;
  }

  public boolean isCompacted() {
    return this == WATCHES || this == STATUS || this == RENDERS;
  }

  /** Whether its timestamps are the deciding functions' clock. */
  public boolean keepsTime() {
    return this == HUB || this == EVENTS;
  }
}
