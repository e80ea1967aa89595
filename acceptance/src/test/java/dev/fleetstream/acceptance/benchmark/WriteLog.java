package dev.fleetstream.acceptance.benchmark;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.AuditedWrite;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/** Follows the end of an API server's audit log. */
final class WriteLog {
  private final File file;
  private long position;

  WriteLog(Path file) {
    this.file = file.toFile();
    this.position = this.file.length();
  }

  /** The requests to write a ConfigMap that were logged since the last call. */
  List<AuditedWrite> next() {
    try (RandomAccessFile log = new RandomAccessFile(file, "r")) {
      byte[] added = new byte[(int) (log.length() - position)];
      log.seek(position);
      log.readFully(added);
      String text = new String(added, StandardCharsets.ISO_8859_1);
      String lines = text.substring(0, text.lastIndexOf('\n') + 1);
      position += lines.length();
      return lines
          .lines()
          .filter(line -> line.startsWith("{\"kind\":\"Event\""))
          .map(line -> AuditedWrite.from(Json.parse(line)))
          .filter(write -> write.resource().equals("configmaps"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
