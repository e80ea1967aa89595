package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The distribution archive, unpacked outside the checkout and run as a user runs it. */
public final class Product {
  public static final Path SCRATCH = unpack(scratch().resolve("my files"));

  /** A second copy, because Java 17 shares no classes from a folder with a space in its path. */
  private static final Path PLAIN = unpack(SCRATCH.resolveSibling("plain"));

  /** Where the servers leave their tokens. */
  static final Path STATE = SCRATCH.resolveSibling("state");

  static final Path JAR = PLAIN.resolve("lib/fleetstream.jar");
  public static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  /** The tests' JVMs do not live long enough for the optimizing compiler or G1 to pay off. */
  static final String QUICK_START =
      "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=128m -XX:-UsePerfData"
          + " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

  /** Which of the two JVMs that run the suites this is: 1 or 2. */
  static final int FORK = Integer.getInteger("fleetstream.fork", 1);

  private static final Set<Integer> GIVEN_PORTS = ConcurrentHashMap.newKeySet();

  public record Run(int status, String out, String err) {
    public Run succeeded() {
      assertThat(status).as("the exit status after:%n%s%s", out, err).isZero();
      return this;
    }

    void failedSaying(String... causes) {
      assertThat(status).as("the exit status after:%n%s%s", out, err).isEqualTo(1);
      assertThat(err).contains(causes).doesNotContain("\tat ", "Exception");
    }
  }

  private Product() {}

  public static Run run(Map<String, String> environment, String... arguments) {
    return run(command(environment, arguments));
  }

  static Run run(ProcessBuilder command) {
    try {
      Path out = Files.createTempFile(SCRATCH, "out", "");
      Path err = Files.createTempFile(SCRATCH, "err", "");
      Process process = command.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
      if (!process.waitFor(5, TimeUnit.MINUTES)) {
        process.destroyForcibly();
        throw new AssertionError(command.command() + " did not end:\n" + Files.readString(err));
      }
      return new Run(process.exitValue(), Files.readString(out), Files.readString(err));
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** The copy that commands are run from now. */
  static Path home() {
    return ClassArchive.isMade() ? PLAIN : SCRATCH;
  }

  static ProcessBuilder command(Map<String, String> environment, String... arguments) {
    // Asked first: the archive may be finished at any moment, and fits only the second copy.
    String classData = ClassArchive.options();
    Path program = home().resolve("bin/fleetstream");
    ProcessBuilder builder =
        new ProcessBuilder(
            Stream.concat(Stream.of(program.toString()), Stream.of(arguments)).toList());
    builder
        .directory(SCRATCH.toFile())
        .environment()
        .keySet()
        .removeIf(name -> name.matches("FLEETSTREAM_(?!HELM$).*|KUBECONFIG"));

    builder.environment().put("JAVA_OPTS", QUICK_START + " -Xmx512m " + classData);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("XDG_STATE_HOME", STATE.toString());
    builder.environment().putAll(environment);
    return builder;
  }

  public static String file(String name, String text) {
    try {
      return Files.writeString(SCRATCH.resolve(name), text).toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Puts a copy of a folder in the place of another. The files get new times, as from a backup. */
  static void copy(Path from, Path to) {
    if (Files.exists(to)) {
      Scratch.delete(to);
    }
    run(new ProcessBuilder("cp", "-R", from.toString(), to.toString())).succeeded();
  }

  /**
   * Below the range from which the system picks ports for outgoing connections. A port is free
   * while its server restarts, so none is given twice, and each fork has a range of its own.
   */
  public static String freePort() {
    while (true) {
      int port = 10_000 + FORK % 2 * 5_000 + ThreadLocalRandom.current().nextInt(5_000);
      if (!GIVEN_PORTS.add(port)) {
        continue;
      }
      try (ServerSocket socket = new ServerSocket(port, 0, InetAddress.getLoopbackAddress())) {
        return Integer.toString(socket.getLocalPort());
      } catch (BindException taken) {
        // Try another.
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static Path scratch() {
    try {
      Path folder = Files.createTempDirectory("fleetstream-acceptance");
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(
                  () -> {
                    Daemon.killAll();
                    Scratch.delete(folder);
                  }));
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path unpack(Path folder) {
    try {
      Process tar =
          new ProcessBuilder(
                  "tar",
                  "xzf",
                  System.getProperty("fleetstream.archive"),
                  "--strip-components=1",
                  "-C",
                  Files.createDirectories(folder).toString())
              .inheritIO()
              .start();
      assertThat(tar.waitFor()).isZero();
      return folder;
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
