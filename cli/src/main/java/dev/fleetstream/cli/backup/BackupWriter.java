package dev.fleetstream.cli.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.json.Json;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import tools.jackson.databind.JsonNode;

/**
 * Writes a backup, which is a ZIP file. It is renamed to its final name only once it is complete
 * and synced.
 */
final class BackupWriter implements AutoCloseable {
  private final Path file;
  private final Path temporary;
  private final FileChannel channel;
  private final ZipOutputStream zip;

  BackupWriter(Path file, BackupHeader header) throws IOException {
    this.file = file.toAbsolutePath();
    this.temporary =
        Files.createTempFile(
            this.file.resolveSibling(""),
            ".fleetstream-backup",
            "",
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    // An interrupted command must leave no credentials behind.
    temporary.toFile().deleteOnExit();
    this.channel = FileChannel.open(temporary, StandardOpenOption.WRITE);
    this.zip = new ZipOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
    zip.setLevel(Deflater.BEST_SPEED);
    add(BackupHeader.ENTRY, Json.tree(header));
  }

  /** A restore creates the objects in this order. */
  void addObject(JsonNode object) throws IOException {
    add(BackupFile.OBJECTS + BackupObjects.pathOf(object).text().substring(1) + ".json", object);
  }

  /** The name is relative to the data folder. */
  void addData(String name, InputStream content) throws IOException {
    zip.putNextEntry(new ZipEntry(BackupFile.DATA + name));
    content.transferTo(zip);
  }

  void commit() throws IOException {
    zip.finish();
    zip.flush();
    channel.force(true);
    Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void close() throws IOException {
    try {
      zip.close();
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  private void add(String name, JsonNode json) throws IOException {
    zip.putNextEntry(new ZipEntry(name));
    zip.write(Json.write(json).getBytes(UTF_8));
  }
}
