package dev.fleetstream.acceptance;

import dev.fleetstream.kafka.client.KafkaSettings;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Everything that Fleetstream has stored or said, as text in which to search for a secret. */
final class Traces {
  private final Map<String, StringBuilder> byPlace = new TreeMap<>();

  void add(String place, String text) {
    byPlace.computeIfAbsent(place, unused -> new StringBuilder()).append(text).append('\n');
  }

  /** The state stores' changelogs are among them. Avro keeps text as it is. */
  void addTopics(KafkaSettings kafka) {
    try (KafkaConsumer<String, byte[]> consumer =
        kafka.consumer(Map.of("isolation.level", "read_uncommitted"))) {
      List<TopicPartition> partitions =
          consumer.listTopics().values().stream()
              .flatMap(List::stream)
              .filter(partition -> partition.topic().startsWith(kafka.prefix()))
              .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
              .toList();
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream()
          .anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
        for (var record : consumer.poll(Duration.ofMillis(200))) {
          add(record.topic(), record.key() + text(record.value()));
          record.headers().forEach(header -> add(record.topic(), text(header.value())));
        }
      }
    }
  }

  void addFolder(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        add(file.toString(), text(Files.readAllBytes(file)));
      }
    }
  }

  /** Where the value stands, plain or at any offset within base64. */
  List<String> placesWith(String value) {
    List<String> forms = new ArrayList<>(List.of(value));
    for (int skipped = 0; skipped < 3; skipped++) {
      String rest = value.substring(skipped);
      forms.add(Fleet.base64(rest.substring(0, rest.length() / 3 * 3)));
    }
    return byPlace.keySet().stream()
        .filter(place -> forms.stream().anyMatch(form -> byPlace.get(place).indexOf(form) >= 0))
        .toList();
  }

  private static String text(byte[] bytes) {
    return bytes == null ? "" : new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
