package dev.fleetstream.sandbox.binaries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ToolsTest {
  @TempDir Path dir;
  private final Map<String, String> environment = new HashMap<>();
  private final List<String> progress = new ArrayList<>();

  @BeforeEach
  void emptyMachine() {
    environment.put("XDG_CACHE_HOME", dir.resolve("cache").toString());
    environment.put("PATH", dir.toString());
  }

  @Test
  void variableComesBeforeThePathAndAMistakeInItIsReported() throws IOException {
    Path onPath = script("helm", "");
    assertThat(locate()).isEqualTo(onPath);

    environment.put("FLEETSTREAM_HELM", dir.resolve("other").toString());
    assertThatThrownBy(this::locate).hasMessageContainingAll("FLEETSTREAM_HELM", "executable");

    Path other = script("other", "");
    assertThat(locate()).isEqualTo(other);
  }

  @Test
  void condaInstallsOnceIntoTheCache() throws IOException {
    script(
        "micromamba",
        """
        PATH=/usr/bin:/bin
        echo "$@" >>"$0.calls"
        while [ "$1" != --prefix ]; do shift; done
        mkdir -p "$2/bin" && touch "$2/bin/helm" && chmod +x "$2/bin/helm"
        """);

    assertThat(locate()).isEqualTo(dir.resolve("cache/fleetstream/helm-4/bin/helm"));
    assertThat(locate()).isExecutable();
    assertThat(progress).containsExactly("Installing helm from conda-forge with micromamba");
    assertThat(Files.readAllLines(dir.resolve("micromamba.calls")))
        .singleElement()
        .asString()
        .endsWith("--override-channels --channel conda-forge kubernetes-helm=4");
  }

  @Test
  void whenAllFailsTheMessageSaysWhatToInstall() {
    assertThatThrownBy(this::locate)
        .hasMessageContainingAll("FLEETSTREAM_HELM: not set", "put helm on the PATH");
  }

  private Path locate() {
    return Tools.locate("helm", "kubernetes-helm", 4, environment, progress::add);
  }

  private Path script(String name, String body) throws IOException {
    return Files.setPosixFilePermissions(
        Files.writeString(dir.resolve(name), "#!/bin/sh\n" + body),
        PosixFilePermissions.fromString("rwx------"));
  }
}
