package dev.fleetstream.cli.shell;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the small text files that flags name. */
public final class TextFiles {
  private TextFiles() {}

  /**
   * Fails unless the file is UTF-8. A byte order mark is dropped, or it would corrupt the first
   * word.
   */
  public static String read(Path file) throws IOException {
    return Files.readString(file).replaceFirst("^\\uFEFF", "");
  }
}
