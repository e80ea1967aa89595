package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** Builds jars from src/test/resources/jars, whose classes no other class path may have. */
final class TestJar {
  private TestJar() {}

  static Path build(Path jar, String classPath, String... classes) throws IOException {
    String compiled = Files.createTempDirectory(Product.SCRATCH, "classes").toString();
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-cp", classPath, "-d", compiled));
    for (String name : classes) {
      arguments.add("src/test/resources/jars/" + name + ".java");
    }
    run("javac", arguments.toArray(String[]::new));
    run("jar", "--create", "--file", jar.toString(), "-C", compiled, ".");
    return jar;
  }

  private static void run(String tool, String... arguments) {
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
        .as(tool)
        .isZero();
  }
}
