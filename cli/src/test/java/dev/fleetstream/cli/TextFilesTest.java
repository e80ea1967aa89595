package dev.fleetstream.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.cli.shell.TextFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TextFilesTest {
  @TempDir Path folder;

  @Test
  void aByteOrderMarkIsNoPartOfTheFirstKey() throws IOException {
    Path file =
        Files.writeString(folder.resolve("kafka.properties"), "\uFEFFsecurity.protocol=SSL");

    assertThat(TextFiles.read(file)).isEqualTo("security.protocol=SSL");
  }

  @Test
  void aFileInUtf16IsRefusedWithTheRemedy() throws IOException {
    String file = Files.writeString(folder.resolve("file"), "a=b", UTF_16).toString();

    Run.of("status", "--server=http://127.0.0.1:0", "--token-file", file)
        .fails(1, file, "Save it as UTF-8");
    Run.of("reconciler", "--kafka-config", file).fails(1, file, "Save it as UTF-8");
  }
}
