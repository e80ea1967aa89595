package dev.fleetstream.sandbox.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BrokerLoginTest {
  @TempDir Path dir;

  private interface Question<T> {
    T ask(Admin admin) throws Exception;
  }

  @Test
  void aFolderThatHadNoLoginGetsOneOnBothListenersThatLastsUntilItsFileIsDeleted()
      throws Exception {
    try (EmbeddedKafka open = EmbeddedKafka.start(dir.resolve("kafka"))) {
      ask(
          Map.of("bootstrap.servers", open.bootstrapServers()),
          admin -> admin.createTopics(List.of(new NewTopic("notes", 1, (short) 1))).all().get());
    }

    Map<String, Object> first;
    try (EmbeddedKafka kafka = start()) {
      first = savedLogin();
      assertThat(Files.getPosixFilePermissions(file()))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));
      assertThat(topics(first)).containsExactly("notes");
      String controller = ask(first, BrokerLoginTest::controllerAddress);
      for (Map<String, String> listener :
          List.of(
              Map.of("bootstrap.servers", kafka.bootstrapServers()),
              Map.of("bootstrap.controllers", controller))) {
        onlyTheLoginGetsIn(listener, kafka.clientSettings());
      }
    }

    assertThat(new BrokerLogin(file()).clientSettings())
        .as("the process's own password")
        .isNotEqualTo(new BrokerLogin(file()).clientSettings());
    new BrokerLogin(file()).save("127.0.0.1:1");
    assertThat(savedLogin()).containsEntry("sasl.jaas.config", first.get("sasl.jaas.config"));

    Files.delete(file());
    try (EmbeddedKafka kafka = start()) {
      assertThat(topics(savedLogin())).containsExactly("notes");
      first.put("bootstrap.servers", kafka.bootstrapServers());
      assertThatThrownBy(() -> topics(first)).hasCauseInstanceOf(SaslAuthenticationException.class);
    }
  }

  private static void onlyTheLoginGetsIn(Map<String, String> listener, Map<String, String> login)
      throws Exception {
    Question<String> clusterId = admin -> admin.describeCluster().clusterId().get();
    Map<String, Object> settings = new HashMap<>(listener);
    settings.putAll(login);
    assertThat(ask(settings, clusterId)).isNotEmpty();

    settings.put(
        "sasl.jaas.config",
        String.valueOf(login.get("sasl.jaas.config")).replace("password=\"", "password=\"x"));
    assertThatThrownBy(() -> ask(settings, clusterId))
        .hasCauseInstanceOf(SaslAuthenticationException.class);

    // The broker hangs up on a client that does not log in, which tries until its time is over.
    Map<String, Object> anonymous = new HashMap<>(listener);
    anonymous.putAll(Map.of("request.timeout.ms", 1_000, "default.api.timeout.ms", 1_000));
    assertThatThrownBy(() -> ask(anonymous, clusterId)).hasCauseInstanceOf(TimeoutException.class);
  }

  private static String controllerAddress(Admin admin) throws Exception {
    ConfigResource broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
    String voter =
        admin
            .describeConfigs(List.of(broker))
            .values()
            .get(broker)
            .get()
            .get("controller.quorum.voters")
            .value();
    return voter.substring(voter.indexOf('@') + 1);
  }

  private EmbeddedKafka start() {
    return EmbeddedKafka.startWithLogin(dir.resolve("kafka"), 0, file());
  }

  private Path file() {
    return dir.resolve("kafka.properties");
  }

  private Map<String, Object> savedLogin() throws IOException {
    Properties properties = new Properties();
    try (Reader reader = Files.newBufferedReader(file())) {
      properties.load(reader);
    }
    Map<String, Object> settings = new HashMap<>();
    properties.forEach((key, value) -> settings.put(key.toString(), value));
    return settings;
  }

  private static List<String> topics(Map<String, Object> settings) throws Exception {
    return List.copyOf(ask(settings, admin -> admin.listTopics().names().get()));
  }

  private static <T> T ask(Map<String, Object> settings, Question<T> question) throws Exception {
    Admin admin = Admin.create(settings);
    try {
      return question.ask(admin);
    } finally {
      admin.close(Duration.ZERO);
    }
  }
}
