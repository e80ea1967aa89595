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

  /**
   * Its value in the column "source". It also orders a timeline's entries of the same millisecond.
   */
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
