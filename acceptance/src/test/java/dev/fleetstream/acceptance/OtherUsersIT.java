package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What "up" keeps and serves with its defaults is for the user who started it. */
class OtherUsersIT {
  private final Fleet fleet = Fleet.shared();

  @Test
  void theDataFolderAndTheSecretsInItAreTheOwnersAlone() throws IOException {
    assertThat(Stream.of(fleet.data, Product.STATE.resolve("fleetstream/tokens")))
        .map(OtherUsersIT::mode)
        .containsOnly("rwx------");
    assertThat(Stream.of("kafka.properties", "token", "kafka/log/meta.properties"))
        .map(name -> mode(fleet.data.resolve(name)))
        .containsOnly("rw-------");
    String password =
        Files.readString(fleet.kafkaConfig).replaceFirst("(?s).*password=\"(\\w+)\".*", "$1");
    assertThat(password).hasSize(48);
    assertThat(fleet.up.output()).doesNotContain(password, "password=");
  }

  @Test
  void everyRouteWithFleetDataWantsAToken() throws Exception {
    String description = fleet.up.get("/api/v1/openapi.json", "").body();
    List<String> routes =
        Stream.concat(
                Stream.of("/metrics"),
                Json.parse(description).path("paths").propertyNames().stream()
                    .map("/api/v1"::concat))
            .toList();
    assertThat(routes).contains("/api/v1/audit", "/api/v1/export");
    for (String route : routes) {
      assertThat(fleet.up.get(route, "").statusCode()).as(route).isEqualTo(401);
      assertThat(fleet.up.get(route, "wrong").statusCode()).as(route).isEqualTo(401);
    }

    String own = Files.readString(fleet.data.resolve("token")).strip();
    assertThat(fleet.up.link()).isEqualTo(fleet.up.url() + "/?token=" + own);
    assertThat(fleet.up.get("/api/v1/status", own).statusCode()).isEqualTo(200);
    assertThat(fleet.up.get("/api/v1/status", fleet.token).statusCode()).isEqualTo(200);
  }

  @Test
  void onlyTheCommandsOfTheServersUserFindItsToken() {
    Map<String, String> stranger =
        Map.of("XDG_STATE_HOME", Product.SCRATCH.resolve("stranger").toString());

    Product.run(stranger, "status", "--server", fleet.up.url()).failedSaying("--token-file");
    Product.run(Map.of(), "status", "--server", fleet.up.link()).succeeded();
  }

  @Test
  void theExampleConsumerReadsWithTheLoginAndNotWithAnother() throws IOException {
    fleet.plugin(
        "consumed", "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: consumed}}]");
    fleet.awaitHealthy("consumed");
    fleet.remove("consumed");
    String registry = fleet.up.url() + "/registry";
    String topic = KafkaSettings.DEFAULT_PREFIX + ".audit";
    String other = Files.readString(fleet.kafkaConfig).replace("password=\"", "password=\"x");

    assertThat(ExampleConsumer.read(fleet.kafkaConfig, registry, topic))
        .anyMatch(line -> Json.text(line, "/record/plugin").equals("consumed"));
    assertThatThrownBy(
            () ->
                ExampleConsumer.read(
                    Path.of(Product.file("other.properties", other)), registry, topic))
        .hasMessageContaining("Authentication failed");
  }

  private static String mode(Path path) {
    try {
      return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
