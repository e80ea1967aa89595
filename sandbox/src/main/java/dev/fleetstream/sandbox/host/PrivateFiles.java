package dev.fleetstream.sandbox.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;

/** Files that only their owner can read, and that nobody sees half written. */
public final class PrivateFiles {
  private PrivateFiles() {}

  public static Path write(Path file, String text) {
    try {
      Path draft =
          Files.createTempFile(
              Files.createDirectories(file.toAbsolutePath().resolveSibling("")),
              ".draft",
              "",
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
      Files.writeString(draft, text);
      return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw SandboxException.because("cannot write " + file, e);
    }
  }

  public static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw SandboxException.because("cannot read " + file, e);
    }
  }
}
