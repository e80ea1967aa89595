package dev.fleetstream.sandbox;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Installs conda-forge's builds with micromamba, mamba or conda, which take the same arguments. */
record CondaInstaller(Path tool, Map<String, String> environment, Path log) implements Installer {
  private static final List<String> PACKAGES =
      List.of("kubernetes-server=1.34", "kubernetes-client=1.34", "etcd");

  static List<CondaInstaller> onPath(Map<String, String> environment, Path logFolder) {
    List<CondaInstaller> found = new ArrayList<>();
    for (String name : List.of("micromamba", "mamba", "conda")) {
      Stream.of(environment.getOrDefault("PATH", "").split(File.pathSeparator))
          .filter(folder -> !folder.isEmpty())
          .map(folder -> Path.of(folder, name).toAbsolutePath())
          .filter(tool -> Files.isRegularFile(tool) && Files.isExecutable(tool))
          .findFirst()
          .ifPresent(
              tool ->
                  found.add(
                      new CondaInstaller(tool, environment, logFolder.resolve(name + ".log"))));
    }
    return found;
  }

  @Override
  public String description() {
    return "from conda-forge with " + tool.getFileName();
  }

  @Override
  public void install(Path prefix) {
    List<String> command = new ArrayList<>(List.of(tool.toString(), "create", "--yes", "--quiet"));
    command.addAll(List.of("--prefix", prefix.toString()));
    command.addAll(List.of("--override-channels", "--channel", "conda-forge"));
    command.addAll(PACKAGES);
    ProcessBuilder program = new ProcessBuilder(command);
    program.environment().clear();
    program.environment().putAll(environment);
    try (ChildProcess process = ChildProcess.start(tool.toString(), program, log)) {
      process.awaitSuccess(Duration.ofMinutes(20));
    }
  }
}
