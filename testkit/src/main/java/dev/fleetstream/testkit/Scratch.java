package dev.fleetstream.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import org.apache.kafka.common.utils.Utils;

/** Runs a server in a temporary folder until the JVM exits. */
public final class Scratch {
  private Scratch() {}

  static <T extends AutoCloseable> T untilExit(String name, Function<Path, T> start) {
    Path folder = create(name);
    T server;
    try {
      server = start.apply(folder);
    } catch (RuntimeException e) {
      // The folder stays, as the message points at the logs in it.
      throw new IllegalStateException(
          "the tests' " + name + " did not start: " + e.getMessage(), e);
    }
    Runtime.getRuntime().addShutdownHook(new Thread(() -> end(server, folder), "end-" + name));
    return server;
  }

  static Path create(String name) {
    try {
      return Files.createTempDirectory("fleetstream-" + name + "-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void end(AutoCloseable server, Path folder) {
    try {
      server.close();
    } catch (Exception e) {
      throw new IllegalStateException("cannot stop the server in " + folder, e);
    }
    delete(folder);
  }

  public static void delete(Path folder) {
    try {
      Utils.delete(folder.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
