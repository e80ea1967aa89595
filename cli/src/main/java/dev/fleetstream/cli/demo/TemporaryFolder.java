package dev.fleetstream.cli.demo;

import dev.fleetstream.cli.shell.FileErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;

/** A new folder that goes, with all that is in it, when it is closed. */
record TemporaryFolder(Path path) implements AutoCloseable {
  static TemporaryFolder create() {
    try {
      return new TemporaryFolder(Files.createTempDirectory("fleetstream-demo-"));
    } catch (IOException e) {
      throw FileErrors.cannot("create a temporary folder (--dir names another)", e);
    }
  }

  @Override
  public void close() throws IOException {
    Utils.delete(path.toFile());
  }
}
