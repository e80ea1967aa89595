package dev.fleetstream.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.console.Console;
import dev.fleetstream.sandbox.host.PrivateFiles;
import java.io.ByteArrayInputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** One command, run in this JVM. */
public record Run(int status, String out, String err) {
  public static Run of(String... args) {
    return of("", Map.of(), List.of(args));
  }

  public static Run of(String input, Map<String, String> environment, List<String> args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Terminal terminal =
        new Terminal(
            new ByteArrayInputStream(input.getBytes(UTF_8)),
            new PrintWriter(out, true),
            new PrintWriter(err, true),
            environment);
    int status = Main.run(terminal, args.toArray(String[]::new));
    return new Run(status, out.toString(), err.toString());
  }

  /** The variables with which a command reads from that server. */
  public static Map<String, String> reading(Console console, Path folder) {
    return Map.of(
        "FLEETSTREAM_SERVER",
        console.address().toString(),
        "FLEETSTREAM_TOKEN_FILE",
        PrivateFiles.write(folder.resolve("token"), console.token().orElseThrow()).toString());
  }

  public Run succeeds() {
    assertThat(status).as(err).isZero();
    return this;
  }

  public void fails(int expected, String... words) {
    assertThat(err).contains(words).doesNotContain("\tat ", "Exception");
    assertThat(out).isEmpty();
    assertThat(status).isEqualTo(expected);
  }
}
