package dev.fleetstream.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.fleetstream.cli.shell.Terminal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class HelpTest {
  @Test
  void everyCommandsHelpEndsInExamples() {
    assertThat(names(Commands.tree(Terminal.ofProcess())))
        .containsExactlyInAnyOrderElementsOf(Examples.all().keySet());
    assertThat(Run.of("rollout", "undo", "--help").succeeds().out())
        .endsWith("  fleetstream rollout undo ingress --to 2\n")
        .doesNotContain("\u001b");
  }

  @Test
  void everyExampleIsValidUsage() {
    Examples.all().values().stream()
        .flatMap(List::stream)
        .forEach(
            example -> {
              String[] words =
                  example
                      .strip()
                      .replaceFirst(" >.*", "")
                      .replaceFirst("fleetstream ", "")
                      .split(" ");
              assertThatCode(() -> Commands.tree(Terminal.ofProcess(), words).parseArgs(words))
                  .as(example)
                  .doesNotThrowAnyException();
            });
  }

  @ParameterizedTest
  @CsvSource({
    "'ro', rollout",
    "'rollout un', undo",
    "'status --tok', --token-file",
    "'wait --for H', Healthy"
  })
  void bashCompletesCommandsFlagsAndValues(String typed, String completion, @TempDir Path dir)
      throws Exception {
    Path script =
        Files.writeString(dir.resolve("script"), Run.of("completion", "bash").succeeds().out());

    Process bash =
        new ProcessBuilder(
                "bash",
                "-c",
                "source \"$0\"; COMP_LINE=\"fleetstream $1\"; COMP_WORDS=($COMP_LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_fleetstream; echo \"${COMPREPLY[@]}\"",
                script.toString(),
                typed)
            .start();

    assertThat(bash.inputReader(UTF_8).lines()).containsExactly(completion);
  }

  private static Stream<String> names(CommandLine command) {
    return Stream.concat(
        Stream.of(command.getCommandSpec().qualifiedName()),
        command.getSubcommands().values().stream().flatMap(HelpTest::names));
  }
}
