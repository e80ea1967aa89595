package dev.fleetstream.history.fact;

import dev.fleetstream.schemas.wire.Topic;
import java.util.Arrays;

/** The topics that the index reads. */
public enum SourceTopic {
  HUB(1, Topic.HUB),
  EVENTS(2, Topic.EVENTS),
  AUDIT(3, Topic.AUDIT),
  DECISIONS(4, Topic.DECISIONS);

  private final int number;
  private final Topic topic;

  SourceTopic(int number, Topic topic) {
    this.number = number;
    this.topic = topic;
  }

  /** Stands for it in the tables. Of two entries of one millisecond, the lower comes first. */
  public int number() {
    return number;
  }

  public Topic topic() {
    return topic;
  }

  public static SourceTopic numbered(int number) {
    return Arrays.stream(values())
        .filter(source -> source.number == number)
        .findFirst()
        .orElseThrow();
  }
}
