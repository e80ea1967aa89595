package dev.fleetstream.testkit;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.kafka.KafkaContainer;

/** This JVM's Kafka: in a container when a Docker engine answers, and embedded otherwise. */
public final class TestBroker {
  private static final String IMAGE = "apache/kafka:4.4.0";

  private static @Nullable TestBroker shared;

  private final String bootstrapServers;

  private TestBroker(String bootstrapServers) {
    this.bootstrapServers = bootstrapServers;
  }

  public static synchronized TestBroker shared() {
    if (shared == null) {
      shared =
          new TestBroker(
              dockerAnswers()
                  ? startContainer()
                  : Scratch.untilExit("kafka", TestBroker::startEmbedded).bootstrapServers());
    }
    return shared;
  }

  /** Lower-case letters and digits, with no separator, that no other test's topics start with. */
  public static String uniquePrefix() {
    return "t" + UUID.randomUUID().toString().replace("-", "").substring(0, 12);
  }

  public String bootstrapServers() {
    return bootstrapServers;
  }

  // Testcontainers' own search is slow to give up, so it runs only where there is a sign of Docker.
  private static boolean dockerAnswers() {
    boolean configured =
        System.getenv("DOCKER_HOST") != null
            || Files.exists(Path.of("/var/run/docker.sock"))
            || Files.exists(Path.of(System.getProperty("user.home"), ".docker/run/docker.sock"));
    return configured && DockerClientFactory.instance().isDockerAvailable();
  }

  // Its data ends with the JVM, so there is nothing to sync for.
  private static EmbeddedKafka startEmbedded(Path folder) {
    return EmbeddedKafka.start(
        folder, 0, Map.of("log.flush.interval.messages", String.valueOf(Long.MAX_VALUE)));
  }

  // Testcontainers removes the container when the JVM ends.
  private static String startContainer() {
    KafkaContainer kafka =
        new KafkaContainer(IMAGE)
            .withEnv("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false")
            .withEnv("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000")
            .withEnv("KAFKA_MESSAGE_MAX_BYTES", String.valueOf(EmbeddedKafka.MAX_RECORD_BYTES));
    if ("localhost".equals(DockerClientFactory.instance().dockerHostIpAddress())) {
      PortBinding loopback =
          new PortBinding(Ports.Binding.bindIp("127.0.0.1"), ExposedPort.tcp(9092));
      kafka.withCreateContainerCmdModifier(
          command -> Objects.requireNonNull(command.getHostConfig()).withPortBindings(loopback));
    }
    kafka.start();
    return kafka.getBootstrapServers();
  }
}
