package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs kubectl against one cluster, untouched by the settings of whoever runs the tests. */
record Kubectl(Path binary, Path kubeconfig) {
  private static final int LIMIT_SECONDS = 120;

  String run(String input, List<String> args) {
    try {
      // Files, because a pipe that fills up would block kubectl before the time limit is checked.
      Path in = Files.writeString(Files.createTempFile("kubectl", ".in"), input);
      Path out = Files.createTempFile("kubectl", ".out");
      Path err = Files.createTempFile("kubectl", ".err");
      try {
        return run(args, in, out, err);
      } finally {
        for (Path file : List.of(in, out, err)) {
          Files.delete(file);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while running kubectl " + args, e);
    }
  }

  private String run(List<String> args, Path in, Path out, Path err)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(binary.toString()));
    command.addAll(args);
    ProcessBuilder program =
        new ProcessBuilder(command)
            .redirectInput(in.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    program.environment().put("KUBECONFIG", kubeconfig.toString());
    program
        .environment()
        .put("KUBECACHEDIR", kubeconfig.resolveSibling("kubectl-cache").toString());
    program.environment().put("KUBERC", "off");
    Process process = program.start();
    try {
      boolean ended = process.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS);
      if (!ended || process.exitValue() != 0) {
        throw new IllegalStateException(
            "kubectl %s %s: %s"
                .formatted(
                    String.join(" ", args),
                    ended ? "failed" : "timed out",
                    Files.readString(err, UTF_8).strip()));
      }
      return Files.readString(out, UTF_8);
    } finally {
      process.destroyForcibly();
    }
  }
}
