package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The tests start hundreds of JVMs, which spend most of their time on loading classes. The first
 * ones list what they load, and the later ones map it from a class-data archive.
 */
final class ClassArchive {
  // These are relative to the processes' working folder, whose path has a space.
  private static final String ARCHIVE = "classes.jsa";
  private static final String LISTS = "loaded-%p.classes";

  /** So many processes have, between them, run most parts of the product. */
  private static final int ENOUGH_LISTS = 10;

  private static volatile Daemon dump;

  private ClassArchive() {}

  static boolean isMade() {
    if (dump == null || dump.process.isAlive()) {
      return false;
    }
    assertThat(dump.process.exitValue()).as("the exit status; see %s", dump.log).isZero();
    return true;
  }

  static String options() {
    return isMade()
        ? "-XX:ArchiveRelocationMode=0 -XX:SharedArchiveFile=" + ARCHIVE
        : "-XX:DumpLoadedClassList=" + LISTS;
  }

  /** From what has been listed so far. Only the first call counts. */
  static void make() throws IOException {
    start();
    dump.process.onExit().join();
  }

  /** The same once enough has been listed, while the tests go on. */
  static void startOnceWorthIt() {
    try {
      if (dump == null && lists().size() >= ENOUGH_LISTS) {
        start();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static synchronized void start() throws IOException {
    if (dump != null) {
      return;
    }
    Set<String> loaded = new LinkedHashSet<>();
    for (Path list : lists()) {
      String text = Files.readString(list);
      // A process that still runs may be in the middle of a line. Ids hold within one list only.
      text.substring(0, text.lastIndexOf('\n') + 1)
          .lines()
          .filter(line -> !line.contains(" source: "))
          .forEach(line -> loaded.add(line.replaceFirst(" id: \\d+$", "")));
    }
    ProcessBuilder java =
        new ProcessBuilder(
            Product.JAVA,
            "-Xshare:dump",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote",
            "-XX:+UseSerialGC",
            "-XX:SharedClassListFile="
                + Files.write(Product.SCRATCH.resolve("all-classes"), loaded),
            "-XX:SharedArchiveFile=" + Product.SCRATCH.resolve(ARCHIVE),
            "-cp",
            Product.JAR.toString());
    dump = Daemon.start(java, "", "class-archive");
  }

  private static List<Path> lists() throws IOException {
    try (Stream<Path> files = Files.list(Product.SCRATCH)) {
      return files.filter(file -> file.toString().endsWith(".classes")).toList();
    }
  }
}
