package dev.fleetstream.reconciler.runtime;

import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The stores on disk, which cache the changelogs. Kafka Streams cannot tell whether the topics have
 * been created again since, or whether compaction has removed tombstones that the stores have not
 * seen.
 */
public record StateFolder(Path path) {
  /** A time in a file's content, as restoring a backup may give every file a new one. */
  static final String CLOSED_AT = "closed-at";

  private static final Logger LOG = LoggerFactory.getLogger(StateFolder.class);
  private static final String TOPICS = "topics-";

  /** Well under the day for which Kafka keeps tombstones by default. */
  private static final Duration MAX_AGE = Duration.ofHours(1);

  /** Also deletes the stores of topics that have been replaced. */
  public static StateFolder open(Path stateDir, Layout layout) {
    Path own = stateDir.resolve(TOPICS + layout.id());
    try (Stream<Path> folders = Files.list(Files.createDirectories(stateDir))) {
      for (Path folder : folders.toList()) {
        if (folder.getFileName().toString().startsWith(TOPICS) && !folder.equals(own)) {
          Utils.delete(folder.toFile());
        }
      }
    } catch (IOException e) {
      throw new FleetstreamException("cannot use " + stateDir + " for the state: " + e, e);
    }
    return new StateFolder(own);
  }

  /**
   * Whether the stores are recent enough to catch up. It deletes the time, so that stores are not
   * reused after a crash.
   */
  public boolean consumeCloseTimeIfRecent() {
    Path file = path.resolve(CLOSED_AT);
    try {
      Instant closed = Instant.parse(Files.readString(file).strip());
      Files.delete(file);
      return Duration.between(closed, Instant.now()).abs().compareTo(MAX_AGE) < 0;
    } catch (IOException | DateTimeParseException unknownAge) {
      return false;
    }
  }

  public void recordCloseTime() {
    try {
      Files.writeString(path.resolve(CLOSED_AT), Instant.now().toString());
    } catch (IOException e) {
      LOG.warn(
          "the next start reads the state from Kafka, as {} is not writable: {}",
          path,
          e.toString());
    }
  }
}
