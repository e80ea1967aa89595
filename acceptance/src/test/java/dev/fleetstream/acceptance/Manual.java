package dev.fleetstream.acceptance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The examples in the docs. */
final class Manual {
  static final Path DOCS = Path.of("../docs");

  private Manual() {}

  static List<String> blocks(String page, String language) throws IOException {
    return Pattern.compile("(?ms)^```" + language + "\n(.*?)^```")
        .matcher(Files.readString(DOCS.resolve(page)))
        .results()
        .map(found -> found.group(1))
        .toList();
  }
}
