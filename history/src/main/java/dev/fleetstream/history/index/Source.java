package dev.fleetstream.history.index;

import dev.fleetstream.schemas.wire.Topic;
import java.util.Arrays;

/** The topics that the index reads. */
public enum Source {
  HUB(1, Topic.HUB),
  EVENTS(2, Topic.EVENTS),
  AUDIT(3, Topic.AUDIT),
  DECISIONS(4, Topic.DECISIONS);

  private final int number;
  private final Topic topic;

  Source(int number, Topic topic) {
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

  static Source numbered(int number) {
    return Arrays.stream(values())
        .filter(source -> source.number == number)
        .findFirst()
        .orElseThrow();
  }
}
