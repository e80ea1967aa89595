package dev.fleetstream.cli.run.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataFolderTest {
  @TempDir Path dir;

  @Test
  void aFolderThatWasOpenToOthersIsClosed() throws IOException {
    open(Files.createDirectory(dir.resolve("kafka")));
    open(dir);

    DataFolder.lock(dir).close();

    assertThat(mode(dir)).isEqualTo("rwx------");
  }

  @Test
  void inAFolderThatServesOthersOnlyOurOwnEntriesAreClosed() throws IOException {
    Path theirs = open(Files.createDirectory(dir.resolve("postgres")));
    Path ours = open(Files.createDirectory(dir.resolve("state")));
    Path store = open(Files.createFile(ours.resolve("store")));
    open(dir);

    DataFolder.lock(dir).close();

    assertThat(mode(dir)).isEqualTo(mode(theirs)).isEqualTo("rwxr-xr-x");
    assertThat(mode(ours)).isEqualTo(mode(store)).isEqualTo("rwx------");
  }

  @Test
  void aFolderLikeTmpStaysOpen() throws IOException {
    Files.setAttribute(dir, "unix:mode", Integer.parseInt("1777", 8));

    DataFolder.lock(dir).close();

    assertThat(mode(dir)).isEqualTo("rwxrwxrwx");
    assertThat(mode(dir.resolve("lock"))).isEqualTo("rw-------");
  }

  private static Path open(Path path) throws IOException {
    return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  private static String mode(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }
}
