package dev.fleetstream.cli.backup;

import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BoundedInputStream;

/**
 * The embedded broker's files as they were at one instant, which is what a crash would have left.
 * Copying them one after another would split transactions. A running broker only appends to a file
 * or replaces it, so it is enough to hold each open, and to find the same sizes twice in a row.
 */
final class BrokerSnapshot implements AutoCloseable {
  static final String FOLDER = "kafka";

  /**
   * The file with the group.instance.id, which lets the restored process rejoin its consumer groups
   * at once.
   */
  static final String INSTANCE = "instance";

  /**
   * The files to copy. Given only these, the broker rebuilds its indexes and checks every segment.
   */
  private static final Pattern KEPT =
      Pattern.compile(
          ".*\\.(log|checkpoint|swap)|meta\\.properties|partition\\.metadata|quorum-state"
              + "|(leader-epoch|log-start-offset)-checkpoint");

  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final int TRIES_FOR_ONE_LIST = 1_000;

  private final Path data;
  private final List<Path> files;
  private final List<FileChannel> channels = new ArrayList<>();
  private List<Long> sizes = List.of();

  private BrokerSnapshot(Path data, List<Path> files) {
    this.data = data;
    this.files = files;
  }

  static boolean isIn(Path data) {
    return Files.exists(data.resolve(FOLDER).resolve("log/meta.properties"));
  }

  /** Whether a snapshot may have a file of this name, relative to the data folder. */
  static boolean mayHold(String name) {
    return name.equals(INSTANCE) || name.matches(FOLDER + "(/\\w[\\w.-]*)+");
  }

  static BrokerSnapshot take(Path data) throws IOException {
    for (long start = System.nanoTime(); System.nanoTime() - start < TIMEOUT.toNanos(); ) {
      BrokerSnapshot snapshot = new BrokerSnapshot(data, list(data));
      boolean taken = false;
      try {
        taken = snapshot.openAtStableSizes();
        if (taken) {
          return snapshot;
        }
      } finally {
        if (!taken) {
          snapshot.close();
        }
      }
    }
    throw new FleetstreamException(
        "the broker's files in %s never stood still for an instant. Try again, or stop `up` first."
            .formatted(data));
  }

  /** Returns the number of bytes. */
  long addTo(BackupWriter backup) throws IOException {
    for (int i = 0; i < files.size(); i++) {
      backup.addData(
          data.relativize(files.get(i)).toString(),
          BoundedInputStream.builder()
              .setInputStream(Channels.newInputStream(channels.get(i)))
              .setMaxCount(sizes.get(i))
              .get());
    }
    return sizes.stream().mapToLong(Long::longValue).sum();
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(channels.toArray(FileChannel[]::new));
  }

  private boolean openAtStableSizes() throws IOException {
    // While a swap file exists, compaction has deleted old segments and not yet renamed the new
    // one.
    if (files.isEmpty() || files.stream().anyMatch(file -> file.toString().endsWith(".swap"))) {
      return false;
    }
    try {
      for (Path file : files) {
        channels.add(FileChannel.open(file));
      }
    } catch (NoSuchFileException removedMeanwhile) {
      return false;
    }
    for (int i = 0; i < TRIES_FOR_ONE_LIST; i++) {
      List<Long> earlier = sizes;
      sizes = new ArrayList<>();
      for (FileChannel channel : channels) {
        sizes.add(channel.size());
      }
      if (sizes.equals(earlier)) {
        return list(data).equals(files);
      }
    }
    return false;
  }

  /** Empty if a file went away during the walk. */
  private static List<Path> list(Path data) throws IOException {
    try (Stream<Path> tree = Files.walk(data.resolve(FOLDER).resolve("log"))) {
      return Stream.concat(
              Stream.of(data.resolve(INSTANCE)).filter(Files::exists),
              tree.filter(file -> KEPT.matcher(file.getFileName().toString()).matches())
                  .filter(file -> Files.isRegularFile(file))
                  .filter(file -> !file.resolveSibling("").toString().endsWith("-delete"))
                  .sorted())
          .toList();
    } catch (UncheckedIOException e) {
      if (e.getCause() instanceof NoSuchFileException) {
        return List.of();
      }
      throw e.getCause();
    }
  }
}
