package dev.fleetstream.sources.process;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.remote.FetchStoppedException;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * Runs a program whose output goes to files, and kills it and its descendants if it exceeds a
 * limit.
 */
record ProcessSupervisor(Path folder, ProcessLimits limits, BooleanSupplier closed) {
  private static final int TICK_MILLIS = 50;
  private static final int TICKS_PER_DISK_CHECK = 20;

  /** Returns the exit status. */
  int run(String name, ProcessBuilder program) throws IOException {
    Process process = start(name, program);
    // Remembered, as a process whose parent has ended is no longer among the descendants.
    Set<ProcessHandle> descendants = new HashSet<>();
    long deadline = System.nanoTime() + limits.time().toNanos();
    try {
      process.getOutputStream().close();
      for (int tick = 1; !process.waitFor(TICK_MILLIS, TimeUnit.MILLISECONDS); tick++) {
        if (closed.getAsBoolean()) {
          throw new FetchStoppedException();
        }
        if (System.nanoTime() - deadline > 0) {
          throw new FleetstreamException(
              "%s did not finish in %ss. Check that the server answers, or use a smaller source."
                  .formatted(name, limits.time().toSeconds()));
        }
        checkOutput(name, program);
        if (tick % TICKS_PER_DISK_CHECK == 0) {
          process.descendants().forEach(descendants::add);
          checkDisk(name);
        }
      }
      checkOutput(name, program);
      checkDisk(name);
      return process.exitValue();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FetchStoppedException();
    } finally {
      if (process.isAlive()) {
        process.descendants().forEach(descendants::add);
        process.destroyForcibly();
      }
      descendants.forEach(ProcessHandle::destroyForcibly);
      process.onExit().completeOnTimeout(process, 5, TimeUnit.SECONDS).join();
    }
  }

  private static Process start(String name, ProcessBuilder program) {
    try {
      return program.start();
    } catch (IOException e) {
      throw new FleetstreamException(
          "cannot run %s. Install it where Fleetstream runs.".formatted(name), e);
    }
  }

  private void checkOutput(String name, ProcessBuilder program) {
    long bytes = program.redirectOutput().file().length() + program.redirectError().file().length();
    if (bytes > limits.outputBytes()) {
      throw new FleetstreamException(
          "%s printed more than the limit of %s MiB. Split the source."
              .formatted(name, limits.outputBytes() >> 20));
    }
  }

  private void checkDisk(String name) throws IOException {
    AtomicLong bytes = new AtomicLong();
    Files.walkFileTree(
        folder,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            // Each takes a block, so a great many empty files count too.
            bytes.addAndGet(Math.max(4096, attributes.size()));
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException renamedMeanwhile) {
            return FileVisitResult.CONTINUE;
          }
        });
    if (bytes.get() > limits.diskBytes()) {
      throw new FleetstreamException(
          "%s wrote more than the limit of %s MiB. Use a smaller source."
              .formatted(name, limits.diskBytes() >> 20));
    }
  }
}
