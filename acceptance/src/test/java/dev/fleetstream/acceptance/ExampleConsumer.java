package dev.fleetstream.acceptance;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Runs the archive's examples/audit-consumer, and so Confluent's own client. */
final class ExampleConsumer {
  private static final Path EXAMPLE = Product.SCRATCH.resolve("examples/audit-consumer");

  private ExampleConsumer() {}

  /** One line for each record that is in the topic now. */
  static List<JsonNode> read(String kafka, String registry, String topic) throws IOException {
    return consume("--kafka=" + kafka, registry, topic);
  }

  static List<JsonNode> read(Path kafkaConfig, String registry, String topic) throws IOException {
    return consume("--kafka-config=" + kafkaConfig, registry, topic);
  }

  private static List<JsonNode> consume(String broker, String registry, String topic)
      throws IOException {
    Path folder = cacheFolder();
    // Both suites use the folder. Closing the file gives the lock back.
    try (FileChannel file =
        FileChannel.open(
            folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      file.lock();
      install(folder);
      return run(
              folder,
              "node",
              "consume.js",
              broker,
              "--registry",
              registry,
              "--topic",
              topic,
              "--exit")
          .lines()
          .map(Json::parse)
          .toList();
    }
  }

  /** Installing its packages takes far longer than running it, so they are kept between runs. */
  private static Path cacheFolder() throws IOException {
    String cache =
        System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
    String lock = Sha256.of(Files.readAllBytes(EXAMPLE.resolve("package-lock.json")));
    return Files.createDirectories(
        Path.of(cache, "fleetstream", "audit-consumer-" + lock.substring(0, 12)));
  }

  private static void install(Path folder) throws IOException {
    for (String file : List.of("consume.js", "package.json", "package-lock.json")) {
      Files.copy(EXAMPLE.resolve(file), folder.resolve(file), StandardCopyOption.REPLACE_EXISTING);
    }
    // npm writes this file last.
    if (!Files.exists(folder.resolve("node_modules/.package-lock.json"))) {
      run(folder, "npm", "ci", "--ignore-scripts");
    }
  }

  private static String run(Path folder, String... command) {
    return Product.run(new ProcessBuilder(command).directory(folder.toFile())).succeeded().out();
  }
}
