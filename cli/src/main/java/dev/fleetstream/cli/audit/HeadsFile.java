package dev.fleetstream.cli.audit;

import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.history.chain.ChainHead;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Chain heads that a user keeps, one a line. */
record HeadsFile(Path path) {
  /** By cluster. */
  SortedMap<String, ChainHead> read() {
    List<String> lines;
    try {
      lines = Files.readAllLines(path);
    } catch (IOException e) {
      throw FileErrors.cannot("read " + path, e);
    }
    SortedMap<String, ChainHead> heads = new TreeMap<>();
    for (int i = 0; i < lines.size(); i++) {
      if (!lines.get(i).isBlank()) {
        Optional<ChainHead> head = ChainHead.parse(lines.get(i).strip());
        if (head.isEmpty() || heads.put(head.get().cluster(), head.get()) != null) {
          throw new FleetstreamException(
              "%s, line %d: not the head of another cluster's chain. Use a file that --save-heads wrote."
                  .formatted(path, i + 1));
        }
      }
    }
    return heads;
  }

  /** Replaces the file atomically, as a truncated one would verify fewer chains. */
  void write(Collection<ChainHead> heads) {
    Path temporary = path.resolveSibling(path.getFileName() + ".new");
    try {
      Files.write(
          temporary,
          heads.stream().map(ChainHead::toString).toList(),
          StandardOpenOption.CREATE,
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.SYNC);
      Files.move(temporary, path, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw FileErrors.cannot("write " + path, e);
    }
  }
}
