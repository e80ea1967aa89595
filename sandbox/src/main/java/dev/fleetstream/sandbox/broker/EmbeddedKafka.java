package dev.fleetstream.sandbox.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.sandbox.host.FolderLock;
import dev.fleetstream.sandbox.host.Loopback;
import dev.fleetstream.sandbox.host.SandboxException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import org.jspecify.annotations.Nullable;

/** A single-node KRaft broker inside this JVM, which keeps its records in a folder. */
public final class EmbeddedKafka implements AutoCloseable {
  /** The largest record batch that the broker accepts, unless a topic says otherwise. */
  public static final int MAX_RECORD_BYTES = 16 * 1024 * 1024;

  private static final int NODE_ID = 1;
  private static final String CONTROLLER = "CONTROLLER";

  private final KafkaNode server;
  private final FolderLock lock;
  private final int port;
  private final Map<String, String> clientSettings;
  private boolean closed;

  private EmbeddedKafka(
      KafkaNode server, FolderLock lock, int port, Map<String, String> clientSettings) {
    this.server = server;
    this.lock = lock;
    this.port = port;
    this.clientSettings = clientSettings;
  }

  /**
   * Returns once the broker serves clients, and only those that log in.
   *
   * @param port the port for clients, or 0 for a free one; it may differ from the last run's
   * @param loginFile gets the client properties for other programs, and keeps its password
   */
  public static EmbeddedKafka startWithLogin(Path dataDir, int port, Path loginFile) {
    BrokerLogin login = new BrokerLogin(loginFile);
    return start(dataDir, port, login.brokerSettings(), login);
  }

  /** For tests: any local process may connect. */
  public static EmbeddedKafka start(Path dataDir) {
    return start(dataDir, 0);
  }

  /** The same on a given port. */
  public static EmbeddedKafka start(Path dataDir, int port) {
    return start(dataDir, port, Map.of());
  }

  /** The same with broker settings of the caller's. The clients' listener is named PLAINTEXT. */
  public static EmbeddedKafka start(Path dataDir, int port, Map<String, String> extra) {
    return start(dataDir, port, extra, null);
  }

  private static EmbeddedKafka start(
      Path dataDir, int port, Map<String, String> extra, @Nullable BrokerLogin login) {
    Path logDir = dataDir.toAbsolutePath().resolve("log");
    if (logDir.toString().contains(",")) {
      throw new SandboxException(
          "Kafka cannot keep data in %s, as it reads a comma as a list of folders. Choose another folder."
              .formatted(dataDir.toAbsolutePath()));
    }
    // Kafka takes a locked folder for a failed disk and halts the JVM, so it must never meet one.
    FolderLock lock = FolderLock.acquire(dataDir);
    try {
      int clientPort = port == 0 ? Loopback.freePort() : requireFree(port);
      if (login != null) {
        login.save(Loopback.address(clientPort));
      }
      return new EmbeddedKafka(
          launch(logDir, clientPort, extra, login),
          lock,
          clientPort,
          login == null ? Map.of() : login.clientSettings());
    } catch (RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  public String bootstrapServers() {
    return Loopback.address(port);
  }

  /** What clients in this process need besides the address. */
  public Map<String, String> clientSettings() {
    return clientSettings;
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    try {
      server.stop();
    } finally {
      lock.close();
    }
  }

  private static int requireFree(int port) {
    if (port < 0 || port > 65_535) {
      throw new SandboxException(
          "Kafka cannot listen on port " + port + ". Choose one from 1 to 65535.");
    }
    if (!Loopback.isFree(port)) {
      throw new SandboxException(
          "Kafka cannot listen on %s: the port is in use or reserved. Stop what holds it, or choose another port."
              .formatted(Loopback.address(port)));
    }
    return port;
  }

  private static KafkaNode launch(
      Path logDir, int port, Map<String, String> extra, @Nullable BrokerLogin login) {
    Properties settings = settings(logDir, port, Loopback.freePort());
    settings.putAll(extra);
    KafkaConfig config = KafkaConfig.fromProps(settings, false);
    KafkaNode server = null;
    try {
      if (!Files.exists(logDir.resolve("meta.properties"))) {
        format(logDir.toString());
      }
      server = new KafkaNode(config);
      server.start(login);
      return server;
    } catch (Exception e) {
      if (server != null) {
        server.stop();
      }
      throw SandboxException.because(
          "Kafka did not start on %s with its data in %s".formatted(Loopback.address(port), logDir),
          e);
    }
  }

  private static void format(String logDir) throws Exception {
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
        .setNodeId(NODE_ID)
        .setClusterId(Uuid.randomUuid().toString())
        .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
        .setControllerListenerName(CONTROLLER)
        .setMetadataLogDirectory(logDir)
        .addDirectory(logDir)
        .run();
  }

  private static Properties settings(Path logDir, int port, int controllerPort) {
    String clients = "PLAINTEXT://" + Loopback.address(port);
    String controller = Loopback.address(controllerPort);
    Properties settings = new Properties();
    settings.setProperty("process.roles", "broker,controller");
    settings.setProperty("node.id", String.valueOf(NODE_ID));
    settings.setProperty("log.dirs", logDir.toString());
    settings.setProperty("listeners", clients + "," + CONTROLLER + "://" + controller);
    settings.setProperty("advertised.listeners", clients);
    settings.setProperty("controller.listener.names", CONTROLLER);
    // A static quorum keeps no address in the log, so the next run may use other ports.
    settings.setProperty("controller.quorum.voters", NODE_ID + "@" + controller);
    settings.setProperty("auto.create.topics.enable", "false");
    settings.setProperty("message.max.bytes", String.valueOf(MAX_RECORD_BYTES));

    settings.setProperty("offsets.topic.replication.factor", "1");
    settings.setProperty("offsets.topic.num.partitions", "2");
    settings.setProperty("transaction.state.log.replication.factor", "1");
    settings.setProperty("transaction.state.log.min.isr", "1");
    settings.setProperty("transaction.state.log.num.partitions", "2");

    // Kafka counts on replicas to outlast a power cut, and there are none. With this, every append
    // is synced before it is answered: records, offsets, transaction states and markers alike.
    settings.setProperty("log.flush.interval.messages", "1");
    // By default a group loses its offsets after a stop of 7 days, while its topics keep 30.
    settings.setProperty("offsets.retention.minutes", String.valueOf(Integer.MAX_VALUE));

    // What is decided on a record has its timestamp, which may be from a clock that was ahead.
    settings.setProperty("log.message.timestamp.after.max.ms", String.valueOf(Long.MAX_VALUE));

    // No other broker could take over, so a pause must not cost this one its partitions.
    settings.setProperty("broker.session.timeout.ms", String.valueOf(Integer.MAX_VALUE));
    settings.setProperty("broker.heartbeat.interval.ms", "300");
    settings.setProperty("group.initial.rebalance.delay.ms", "0");
    settings.setProperty("group.min.session.timeout.ms", "1000");

    // The cleaner's default buffer alone takes 128 MiB of the heap that we share.
    settings.setProperty("log.cleaner.dedupe.buffer.size", String.valueOf(8 * 1024 * 1024));
    // After a crash, the broker checks all that it has written since the last full segment.
    settings.setProperty("log.segment.bytes", String.valueOf(2 * MAX_RECORD_BYTES));
    settings.setProperty("log.flush.offset.checkpoint.interval.ms", "10000");
    settings.setProperty("metadata.max.idle.interval.ms", "0");
    settings.setProperty("num.network.threads", "2");
    // A thread that syncs is blocked, and reads must not wait behind the services' writes.
    settings.setProperty("num.io.threads", "8");
    settings.setProperty("background.threads", "2");
    return settings;
  }
}
