package dev.fleetstream.acceptance;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The tests start hundreds of JVMs, which spend most of their time on loading classes. The first
 * ones note what they load, and the later ones map it from a class-data archive.
 */
final class ClassArchive {
  // These are relative to the processes' working folder, whose path has a space.
  private static final String ARCHIVE = "classes.jsa";
  private static final String NOTES = "loaded-%p.classes";

  private static volatile boolean made;

  private ClassArchive() {}

  static boolean isMade() {
    return made;
  }

  static String options() {
    return made
        ? "-XX:ArchiveRelocationMode=0 -XX:SharedArchiveFile=" + ARCHIVE
        : "-XX:DumpLoadedClassList=" + NOTES;
  }

  /** From what has been noted so far. Only the first call counts. */
  static synchronized void make() throws IOException {
    if (made) {
      return;
    }
    Set<String> loaded = new LinkedHashSet<>();
    try (DirectoryStream<Path> lists = Files.newDirectoryStream(Product.SCRATCH, "*.classes")) {
      for (Path list : lists) {
        String text = Files.readString(list);
        // A process that still runs may be in the middle of a line. Ids hold within one list only.
        text.substring(0, text.lastIndexOf('\n') + 1)
            .lines()
            .filter(line -> !line.contains(" source: "))
            .forEach(line -> loaded.add(line.replaceFirst(" id: \\d+$", "")));
      }
    }
    Product.run(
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
                Product.JAR.toString()))
        .succeeded();
    made = true;
  }
}
