package dev.fleetstream.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.console.registry.Subjects;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.registry.RegistryAddress;
import dev.fleetstream.kafka.registry.SchemaSetup;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.SchemaCatalog;
import dev.fleetstream.schemas.wire.SchemaIds;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class RegistryTest {
  private static final HubEvent TICK = HubEvent.newBuilder().setTick(new Tick(42L)).build();

  @AutoClose
  private static final Console console =
      Console.open("127.0.0.1", 0, new PrometheusMeterRegistry(PrometheusConfig.DEFAULT));

  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());

  @BeforeAll
  static void serve() {
    console.serve(new Subjects(new KafkaSettings("", "fleet"), SchemaIds.BUILT_IN));
  }

  @AfterEach
  void forgetTheRegistry() {
    SchemaCatalog.use(SchemaIds.BUILT_IN);
  }

  @Test
  void aRecordsIdLeadsToItsSchemaAndSubject() throws Exception {
    int id = ByteBuffer.wrap(WireFormat.encode(TICK)).getInt(1);
    JsonNode latest = get("/subjects/fleet.hub-value/versions/latest").json();

    assertThat(Json.text(get("/schemas/ids/" + id).json(), "/schema"))
        .isEqualTo(TICK.getSchema().toString());
    assertThat(latest.path("id").asInt()).isEqualTo(id);
    assertThat(get("/subjects/fleet.hub-value/versions").json()).endsWith(latest.path("version"));
    assertThat(get("/schemas/ids/" + id + "/subjects").body()).isEqualTo("[\"fleet.hub-value\"]");
    assertThat(get("/subjects").json()).hasSize(Topic.values().length);
    assertThat(get("/config/fleet.hub-value").body()).contains("compatibilityLevel");
  }

  @ParameterizedTest
  @CsvSource({
    "/schemas/ids/1, 404, 40403",
    "/subjects/other/versions, 404, 40401",
    "/subjects/fleet.hub-value/versions/99999999999, 404, 40402",
    "/subjects/fleet.hub-value/versions/first, 422, 42202",
    "/associations/resources/-/fleet.hub, 404, 404"
  })
  void faultsHaveTheCodesThatClientsKnow(String path, int status, int code) throws Exception {
    HttpReply answer = get(path);

    assertThat(answer.status()).isEqualTo(status);
    assertThat(answer.json().path("error_code").asInt()).isEqualTo(code);
  }

  @Test
  void topicsThatBearARegistrysIdsAreRefusedUnderAnyOther() throws Exception {
    TopicSetup.ensure(kafka);
    String subject = kafka.subject(Topic.HUB);
    byte[] builtIn = WireFormat.encode(TICK);
    try (TestRegistry ours = new TestRegistry(1);
        TestRegistry other = new TestRegistry(100)) {
      SchemaCatalog.use(SchemaSetup.ensure(kafka, address(ours)));
      byte[] value = WireFormat.encode(TICK);
      send(Topic.HUB, value);
      send(Topic.COMMANDS, new byte[] {0, 9, 9, 9, 9});

      assertThat(ours.ids(subject)).containsExactly(ByteBuffer.wrap(value).getInt(1));
      SchemaCatalog.use(SchemaSetup.ensure(kafka, address(ours)));
      assertThat(WireFormat.decode(HubEvent.class, value)).isEqualTo(TICK);
      assertThat(WireFormat.decode(HubEvent.class, builtIn)).isEqualTo(TICK);
      assertThatThrownBy(() -> SchemaSetup.ensure(kafka, address(other)))
          .hasMessageContainingAll(kafka.name(Topic.HUB), other.url(), "cannot be changed");
      assertThat(other.ids(subject)).isEmpty();
      assertThatThrownBy(() -> SchemaSetup.ensure(kafka, null))
          .hasMessageContaining(
              "the --schema-registry and the release with which they were written");
    }
  }

  @Test
  void topicsThatBearTheBuiltInIdsAreRefusedUnderARegistry() throws Exception {
    TopicSetup.ensure(kafka);
    send(Topic.HUB, WireFormat.encode(TICK));

    assertThat(SchemaSetup.ensure(kafka, null)).isSameAs(SchemaIds.BUILT_IN);
    try (TestRegistry registry = new TestRegistry(1)) {
      assertThatThrownBy(() -> SchemaSetup.ensure(kafka, address(registry)))
          .hasMessageContaining("leave out --schema-registry");
    }
  }

  @Test
  void aWrongPasswordIsNotRepeated() {
    try (TestRegistry registry = new TestRegistry(1)) {
      assertThatThrownBy(
              () ->
                  SchemaSetup.ensure(kafka, RegistryAddress.parse(registry.url(), "fleet:hunter2")))
          .hasMessageContainingAll("HTTP 401", "Unauthorized", "--schema-registry-auth")
          .hasMessageNotContaining("hunter2");
    }
  }

  @Test
  void aRegistryThatIsBusyAtFirstAndHasApicuriosCodeIsUsed() {
    TopicSetup.ensure(kafka);
    try (TestRegistry registry = new TestRegistry(1)) {
      registry.beBusyFor(2);
      registry.answerMissingSubjectsWith(40402);

      SchemaSetup.ensure(kafka, address(registry));

      assertThat(registry.ids(kafka.subject(Topic.HUB))).hasSize(1);
    }
  }

  @Test
  void aBearerTokenIsGivenOrComesFromAnIssuerAndAWrongOneIsNotRepeated() {
    TopicSetup.ensure(kafka);
    try (TestRegistry registry = new TestRegistry(1)) {
      Function<String, Map<String, String>> client =
          secret ->
              Map.of(
                  "bearer.auth.issuer.endpoint.url",
                  registry.url() + "/token",
                  "bearer.auth.client.id",
                  "fleet",
                  "bearer.auth.client.secret",
                  secret);

      assertThat(hubVersions(registry, client.apply(TestRegistry.PASSWORD))).isOne();
      assertThat(hubVersions(registry, Map.of("bearer.auth.token", TestRegistry.TOKEN))).isOne();
      for (Map<String, String> wrong :
          List.of(client.apply("hunter2"), Map.of("bearer.auth.token", "hunter2"))) {
        assertThatThrownBy(() -> hubVersions(registry, wrong))
            .hasMessageContainingAll("HTTP 401", "bearer.auth")
            .hasMessageNotContaining("hunter2");
      }
    }
  }

  private int hubVersions(TestRegistry registry, Map<String, String> login) {
    SchemaSetup.ensure(
        new KafkaSettings(kafka.bootstrapServers(), kafka.prefix(), login),
        RegistryAddress.parse(registry.url(), null));
    return registry.ids(kafka.subject(Topic.HUB)).size();
  }

  private static RegistryAddress address(TestRegistry registry) {
    return RegistryAddress.parse(registry.url(), TestRegistry.LOGIN);
  }

  private void send(Topic topic, byte[] value) throws Exception {
    try (KafkaProducer<String, byte[]> producer = kafka.producer(Map.of())) {
      producer.send(new ProducerRecord<>(kafka.name(topic), "key", value)).get();
    }
  }

  private static HttpReply get(String path) throws Exception {
    return HttpReply.get(console, "/registry" + path);
  }
}
