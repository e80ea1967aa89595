package dev.fleetstream.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.fleetstream.cli.shell.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the Markdown pages to the product. The acceptance tests run their examples. */
class ManualTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern COMMAND =
      Pattern.compile("(?m)^(?:\\$ |\\./)?fleetstream ([^#|>&\\n]+)");
  private static final Pattern LINK = Pattern.compile("]\\((?!http)([^)#]*)#?([^)]*)\\)");

  static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      return Stream.concat(
              Stream.of(ROOT.resolve("README.md"), ROOT.resolve("CONTRIBUTING.md")),
              docs.filter(it -> it.toString().endsWith(".md")).sorted())
          .toList();
    }
  }

  @Test
  void theReferenceIsCurrent() throws IOException {
    for (var page :
        Map.of("commands.md", Reference.commands(), "fields.md", Reference.fields()).entrySet()) {
      Path file = ROOT.resolve("docs").resolve(page.getKey());
      if (Boolean.getBoolean("reference.write")) {
        Files.writeString(file, page.getValue());
      }
      assertThat(file).as("run this test with -Dreference.write").hasContent(page.getValue());
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void eachCommandIsValidUsage(Path page) throws IOException {
    COMMAND
        .matcher(Files.readString(page).replace("\\\n", " "))
        .results()
        .forEach(
            found -> {
              String[] words = found.group(1).strip().split(" +", -1);
              assertThatCode(() -> Commands.tree(Terminal.ofProcess(), words).parseArgs(words))
                  .as(found.group())
                  .doesNotThrowAnyException();
            });
  }

  @ParameterizedTest
  @MethodSource("pages")
  void eachLinkLeadsSomewhere(Path page) throws IOException {
    for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
      assertThat(target).as(link.group()).exists();
      if (!link.group(2).isEmpty()) {
        assertThat(Files.readAllLines(target))
            .filteredOn(line -> line.startsWith("#"))
            .map(
                heading ->
                    heading
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .strip()
                        .replace(' ', '-'))
            .as(link.group())
            .contains(link.group(2));
      }
    }
  }
}
