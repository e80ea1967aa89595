package dev.fleetstream.sandbox.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A program that cannot outlive this JVM, with its output in a log file. */
public final class ChildProcess implements AutoCloseable {
  // The shell kills the program when its input closes, which the system does for us however the JVM
  // ends. A shutdown hook would miss SIGKILL, and would race the hooks that still need the program.
  private static final String KILL_ON_EXIT =
      """
      exec 3<&0
      "$@" </dev/null 3<&- &
      child=$!
      trap '' HUP INT TERM
      { read -r _ <&3; kill -KILL "$child"; } &
      watcher=$!
      wait "$child" 2>/dev/null
      status=$?
      kill -KILL "$watcher" 2>/dev/null
      wait "$watcher" 2>/dev/null
      exit "$status"
      """;

  private static final Duration START_LIMIT = Duration.ofMinutes(3);
  private static final Duration KILL_LIMIT = Duration.ofSeconds(30);
  private static final int TAIL_BYTES = 2000;
  private static final int TAIL_LINES = 10;

  private final String name;
  private final Process process;
  private final Path log;

  private ChildProcess(String name, Process process, Path log) {
    this.name = name;
    this.process = process;
    this.log = log;
  }

  public static ChildProcess start(String name, List<String> command, Path log) {
    return start(name, new ProcessBuilder(command), log);
  }

  public static ChildProcess start(String name, ProcessBuilder program, Path log) {
    List<String> wrapped =
        new ArrayList<>(List.of("/bin/sh", "-c", KILL_ON_EXIT, "fleetstream-sandbox"));
    wrapped.addAll(program.command());
    try {
      program.command(wrapped).redirectErrorStream(true).redirectOutput(log.toFile());
      return new ChildProcess(name, program.start(), log);
    } catch (IOException e) {
      throw SandboxException.because("cannot start " + name, e);
    }
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public void awaitReady(BooleanSupplier ready) {
    long start = System.nanoTime();
    while (!ready.getAsBoolean()) {
      if (endsWithin(Duration.ofMillis(100))) {
        throw failure("ended with status " + process.exitValue() + " as it started");
      }
      if (System.nanoTime() - start > START_LIMIT.toNanos()) {
        throw failure("was not ready after " + START_LIMIT.toMinutes() + " minutes");
      }
    }
  }

  public void awaitSuccess(Duration limit) {
    if (!endsWithin(limit)) {
      throw failure("had not finished after " + limit.toMinutes() + " minutes");
    }
    if (process.exitValue() != 0) {
      throw failure("ended with status " + process.exitValue());
    }
  }

  /** Kills the program, and returns once it is gone, even on an interrupted thread. */
  @Override
  public void close() {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      throw SandboxException.because("cannot stop " + name, e);
    }
    process.onExit().completeOnTimeout(process, KILL_LIMIT.toSeconds(), TimeUnit.SECONDS).join();
  }

  private boolean endsWithin(Duration limit) {
    try {
      return process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      throw SandboxException.interrupted("waiting for " + name, e);
    }
  }

  private SandboxException failure(String what) {
    return new SandboxException(name + " " + what + ". The end of " + log + ":\n" + tail());
  }

  private String tail() {
    try (RandomAccessFile file = new RandomAccessFile(log.toFile(), "r")) {
      long length = file.length();
      byte[] end = new byte[(int) Math.min(length, TAIL_BYTES)];
      file.seek(length - end.length);
      file.readFully(end);
      List<String> lines = new String(end, UTF_8).strip().lines().toList();
      return String.join("\n", lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size()))
          .indent(4)
          .stripTrailing();
    } catch (IOException e) {
      return "    (unreadable: " + e.getMessage() + ")";
    }
  }
}
