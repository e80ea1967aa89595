package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Does to a stopped broker's files what a power cut does to those that were not synced. */
final class LogTails {
  private static final int LOST_BYTES = 4_096;

  private LogTails() {}

  /** Takes the last 4 KB from each partition of the commands topic. */
  static void cutCommands(Path kafkaFolder) throws IOException {
    Map<Path, Path> lastSegments = new HashMap<>();
    try (Stream<Path> files = Files.walk(kafkaFolder)) {
      files
          .filter(file -> file.toString().matches(".*/fleetstream\\.commands-\\d+/\\d+\\.log"))
          .sorted()
          .forEach(segment -> lastSegments.put(segment.getParent(), segment));
    }
    assertThat(lastSegments).isNotEmpty();
    for (Path segment : lastSegments.values()) {
      try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
        file.truncate(Math.max(0, file.size() - LOST_BYTES));
      }
    }
  }
}
