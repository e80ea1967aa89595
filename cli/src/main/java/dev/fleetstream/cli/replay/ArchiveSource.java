package dev.fleetstream.cli.replay;

import dev.fleetstream.cli.client.ServerOption;
import dev.fleetstream.cli.output.ProgressBar;
import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.history.replay.archive.ArchiveReader;
import dev.fleetstream.history.replay.archive.LogRange;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.io.input.TeeInputStream;

/** An archive that can be opened: a file, or the server's export of a range of the log. */
record ArchiveSource(String origin, Supplier<InputStream> bytes, Terminal terminal) {
  static ArchiveSource ofFile(Path file, Terminal terminal) {
    return new ArchiveSource(
        file.toString(),
        () -> {
          try {
            return Files.newInputStream(file);
          } catch (IOException e) {
            throw FileErrors.cannot("read " + file, e);
          }
        },
        terminal);
  }

  static ArchiveSource ofServer(ServerOption server, LogRange range, Terminal terminal) {
    Map<String, String> query = new LinkedHashMap<>();
    Optional.ofNullable(range.cluster()).ifPresent(cluster -> query.put("cluster", cluster));
    Optional.ofNullable(range.since()).ifPresent(since -> query.put("since", since.toString()));
    Optional.ofNullable(range.until()).ifPresent(until -> query.put("until", until.toString()));
    return new ArchiveSource(
        "the export from " + server.address,
        () -> server.client().download("export", query),
        terminal);
  }

  /** Gives the reader a way to open the archive, and shows the progress of each pass. */
  <T> T read(String work, Function<Supplier<ArchiveReader>, T> reader) {
    try (ProgressBar bar = new ProgressBar(terminal, work)) {
      return reader.apply(
          () -> new ArchiveReader(origin, new BufferedInputStream(bytes.get()), bar));
    }
  }

  <T> T readOnce(String work, Function<ArchiveReader, T> reader) {
    return read(
        work,
        archives -> {
          try (ArchiveReader archive = archives.get()) {
            return reader.apply(archive);
          }
        });
  }

  /** Returns the number of its records. Nothing is left of an archive that is incomplete. */
  long saveAs(Path file) {
    try {
      if (Files.isDirectory(file)) {
        throw new FleetstreamException(file + " is a folder. Name a file.");
      }
      Path temporary =
          Files.createTempFile(file.toAbsolutePath().getParent(), ".fleetstream-export", null);
      temporary.toFile().deleteOnExit();
      long records;
      try (OutputStream copy = Files.newOutputStream(temporary)) {
        records =
            new ArchiveSource(origin, () -> new TeeInputStream(bytes.get(), copy), terminal)
                .readOnce("exporting", ArchiveSource::count);
      }
      Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
      return records;
    } catch (IOException e) {
      throw FileErrors.cannot("write " + file, e);
    }
  }

  private static long count(ArchiveReader archive) {
    long records = 0;
    while (archive.next() != null) {
      records++;
    }
    return records;
  }
}
