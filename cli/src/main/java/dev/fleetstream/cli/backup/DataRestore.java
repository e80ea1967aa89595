package dev.fleetstream.cli.backup;

import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.sandbox.host.PrivateFiles;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.zip.ZipEntry;
import org.apache.commons.io.FileUtils;

/** Puts a backup's embedded broker in a data folder, whole or not at all. */
record DataRestore(BackupFile backup, Path folder, String hub) {
  /**
   * Holds the backup's id and the hub's. It is written before the broker's files, so a second run
   * can resume.
   */
  private static final String MARKER_FILE = "restored-from";

  /** Writes nothing. */
  void check() throws IOException {
    Path marker = folder.resolve(MARKER_FILE);
    boolean used =
        Files.exists(folder.resolve(BrokerSnapshot.FOLDER))
            || Files.exists(folder.resolve("hub-uid"));
    if (used && !(Files.exists(marker) && Files.readString(marker).equals(origin()))) {
      throw new FleetstreamException(
          folder
              + " has the data of an installation already, so nothing was written. Give --data-dir an empty folder.");
    }
  }

  void run() throws IOException {
    if (BrokerSnapshot.isIn(folder)) {
      return;
    }
    try (DataFolder data = DataFolder.lock(folder)) {
      PrivateFiles.write(data.resolve(MARKER_FILE), origin());
      Path temporary = data.resolve(".restoring");
      FileUtils.deleteDirectory(temporary.toFile());
      for (ZipEntry entry : backup.data()) {
        Path file = temporary.resolve(entry.getName().substring(BackupFile.DATA.length()));
        Files.createDirectories(file.resolveSibling(""));
        try (InputStream content = backup.zip().getInputStream(entry)) {
          Files.copy(content, file);
        }
        try (FileChannel written = FileChannel.open(file, StandardOpenOption.WRITE)) {
          written.force(true);
        }
      }
      data.bindToHub(hub);
      for (String name : List.of(BrokerSnapshot.INSTANCE, BrokerSnapshot.FOLDER)) {
        if (Files.exists(temporary.resolve(name))) {
          Files.move(temporary.resolve(name), data.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        }
      }
      Files.delete(temporary);
    }
  }

  private String origin() {
    return backup.header().id() + " " + hub + "\n";
  }
}
