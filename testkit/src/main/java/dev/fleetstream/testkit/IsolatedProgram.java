package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs git or helm in a folder, untouched by the settings of whoever runs the tests. */
record IsolatedProgram(Path folder, Map<String, String> variables) {
  byte[] run(byte[] input, List<String> command) {
    Path home = Scratch.create("command");
    try {
      Path out = home.resolve("out");
      Path err = home.resolve("err");
      ProcessBuilder program =
          new ProcessBuilder(command)
              .directory(folder.toFile())
              .redirectInput(Files.write(home.resolve("in"), input).toFile())
              .redirectOutput(out.toFile())
              .redirectError(err.toFile());
      program.environment().keySet().retainAll(List.of("PATH"));
      program.environment().putAll(Map.of("HOME", home.toString(), "GIT_CONFIG_NOSYSTEM", "1"));
      program.environment().putAll(variables);
      Process process = program.start();
      try {
        if (!process.waitFor(1, TimeUnit.MINUTES) || process.exitValue() != 0) {
          throw new IllegalStateException(command + " failed: " + Files.readString(err));
        }
        return Files.readAllBytes(out);
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while running " + command, e);
    } finally {
      Scratch.delete(home);
    }
  }

  String run(List<String> command) {
    return new String(run(new byte[0], command), UTF_8).strip();
  }
}
