package dev.fleetstream.cli.read;

import dev.fleetstream.cli.shell.FileFaults;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.history.replay.Archive;
import dev.fleetstream.history.replay.Excerpt;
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

/** An archive that can be opened: a file, or the server's export of an excerpt. */
record Recording(String origin, Supplier<InputStream> bytes, Terminal terminal) {
  static Recording ofFile(Path file, Terminal terminal) {
    return new Recording(
        file.toString(),
        () -> {
          try {
            return Files.newInputStream(file);
          } catch (IOException e) {
            throw FileFaults.cannot("read " + file, e);
          }
        },
        terminal);
  }

  static Recording ofServer(ServerOption server, Excerpt excerpt, Terminal terminal) {
    Map<String, String> query = new LinkedHashMap<>();
    Optional.ofNullable(excerpt.cluster()).ifPresent(cluster -> query.put("cluster", cluster));
    Optional.ofNullable(excerpt.since()).ifPresent(since -> query.put("since", since.toString()));
    Optional.ofNullable(excerpt.until()).ifPresent(until -> query.put("until", until.toString()));
    return new Recording(
        "the export from " + server.address,
        () -> server.client().download("export", query),
        terminal);
  }

  /** Hands an opener of the archive to some work, and shows how far each reading has come. */
  <T> T read(String work, Function<Supplier<Archive>, T> reader) {
    try (ProgressBar bar = new ProgressBar(terminal, work)) {
      return reader.apply(() -> new Archive(origin, new BufferedInputStream(bytes.get()), bar));
    }
  }

  <T> T readOnce(String work, Function<Archive, T> reader) {
    return read(
        work,
        archives -> {
          try (Archive archive = archives.get()) {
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
      Path draft =
          Files.createTempFile(file.toAbsolutePath().getParent(), ".fleetstream-export", null);
      draft.toFile().deleteOnExit();
      long records;
      try (OutputStream copy = Files.newOutputStream(draft)) {
        records =
            new Recording(origin, () -> new TeeInputStream(bytes.get(), copy), terminal)
                .readOnce("exporting", Recording::count);
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      return records;
    } catch (IOException e) {
      throw FileFaults.cannot("write " + file, e);
    }
  }

  private static long count(Archive archive) {
    long records = 0;
    while (archive.next() != null) {
      records++;
    }
    return records;
  }
}
