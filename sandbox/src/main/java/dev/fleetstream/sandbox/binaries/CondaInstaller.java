package dev.fleetstream.sandbox.binaries;

import dev.fleetstream.sandbox.host.ChildProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Installs conda-forge's builds with micromamba, mamba or conda, which take the same arguments. */
record CondaInstaller(Path tool, HostEnvironment environment, List<String> packages)
    implements BundleInstaller {
  static List<CondaInstaller> onPath(HostEnvironment environment, List<String> packages) {
    return Stream.of("micromamba", "mamba", "conda")
        .flatMap(name -> environment.onPath(name).stream())
        .map(tool -> new CondaInstaller(tool, environment, packages))
        .toList();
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
    command.addAll(packages);
    ProcessBuilder program = new ProcessBuilder(command);
    program.environment().clear();
    program.environment().putAll(environment.variables());
    Path log = environment.cache().resolve(tool.getFileName() + ".log");
    try (ChildProcess process = ChildProcess.start(tool.toString(), program, log)) {
      process.awaitSuccess(Duration.ofMinutes(20));
    }
  }
}
