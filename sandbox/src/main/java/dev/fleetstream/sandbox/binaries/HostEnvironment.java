package dev.fleetstream.sandbox.binaries;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The variables that say where programs are. */
record HostEnvironment(Map<String, String> variables) {
  Optional<Path> path(String variable) {
    return Optional.ofNullable(variables.get(variable))
        .filter(value -> !value.isEmpty())
        .map(Path::of);
  }

  Optional<Path> onPath(String program) {
    return Stream.of(variables.getOrDefault("PATH", "").split(File.pathSeparator))
        .filter(folder -> !folder.isEmpty())
        .map(folder -> Path.of(folder, program).toAbsolutePath())
        .filter(HostEnvironment::isProgram)
        .findFirst();
  }

  Path cache() {
    Path home = path("HOME").orElseGet(() -> Path.of(System.getProperty("user.home")));
    return path("XDG_CACHE_HOME")
        .orElse(home.resolve(".cache"))
        .resolve("fleetstream")
        .toAbsolutePath();
  }

  static boolean isProgram(Path file) {
    return Files.isRegularFile(file) && Files.isExecutable(file);
  }
}
