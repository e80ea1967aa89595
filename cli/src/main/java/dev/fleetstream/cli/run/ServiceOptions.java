package dev.fleetstream.cli.run;

import dev.fleetstream.cli.shell.FileFaults;
import dev.fleetstream.cli.shell.Logging;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.kafka.KafkaSettings;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** The flags of every command that runs services. */
final class ServiceOptions {
  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = "--kafka",
      paramLabel = "HOST:PORT",
      description = "Kafka's bootstrap servers. Only up can do without; it then embeds a broker.")
  @Nullable String servers;

  @Option(
      names = "--kafka-config",
      paramLabel = "FILE",
      description = "Properties for all Kafka clients, such as TLS and SASL settings.")
  @Nullable Path kafkaConfig;

  @Option(
      names = "--topic-prefix",
      paramLabel = "PREFIX",
      converter = Prefix.class,
      description = "Starts the names of topics and consumer groups. Default: fleetstream.")
  String prefix = KafkaSettings.DEFAULT_PREFIX;

  @Option(
      names = "--data-dir",
      paramLabel = "FOLDER",
      description = "This process's own folder. Default: ~/.local/share/fleetstream/COMMAND.")
  @Nullable Path dataDir;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Port.class,
      description =
          "The HTTP port. Default: 8420 for up and console, 8421 for event-source, 8422 for"
              + " reconciler, 8423 for applier.")
  int port;

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description = "Where to listen. Default: 127.0.0.1, as the port asks for no login.")
  String bind = "127.0.0.1";

  @Option(
      names = "--verbose",
      fallbackValue = "true",
      description = "Log more, and what Kafka's clients say.")
  boolean verbose;

  static final class Prefix implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (!text.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,99}")) {
        throw new TypeConversionException(
            "\"" + text + "\" cannot start a topic's name. Use letters, digits, '.', '_' and '-'.");
      }
      return text;
    }
  }

  ServiceOptions(int defaultPort) {
    this.port = defaultPort;
  }

  Node openNode(Lifetime lifetime) {
    if (verbose) {
      Logging.verbose();
    } else {
      Logging.informative();
    }
    return new Node(lifetime, bind, port);
  }

  DataFolder claimFolder(Lifetime lifetime, Terminal terminal) {
    Path folder =
        dataDir == null
            ? dataHome(terminal).resolve("fleetstream").resolve(command.name())
            : dataDir;
    return lifetime.open(() -> DataFolder.claim(folder));
  }

  /** The broker that the user named. */
  KafkaSettings kafka() {
    if (servers == null) {
      throw new ParameterException(
          command.commandLine(), "Missing required option: '--kafka=HOST:PORT'");
    }
    return new KafkaSettings(servers, prefix, kafkaConfig == null ? Map.of() : read(kafkaConfig));
  }

  private static Path dataHome(Terminal terminal) {
    String home = terminal.variable("HOME").orElse(System.getProperty("user.home"));
    return terminal
        .variable("XDG_DATA_HOME")
        .map(Path::of)
        .orElse(Path.of(home, ".local", "share"));
  }

  private static Map<String, String> read(Path file) {
    Properties properties = new Properties();
    try (Reader reader = Files.newBufferedReader(file)) {
      properties.load(reader);
    } catch (IOException e) {
      throw FileFaults.cannot("read " + file, e);
    } catch (IllegalArgumentException e) {
      throw new FleetstreamException(
          file + " is not a valid properties file: " + e.getMessage(), e);
    }
    Map<String, String> settings = new HashMap<>();
    properties.stringPropertyNames().forEach(key -> settings.put(key, properties.getProperty(key)));
    // Such files are often shared with other tools. The address is the one that --kafka gives.
    settings.remove("bootstrap.servers");
    return settings;
  }
}
