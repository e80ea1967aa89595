package dev.fleetstream.cli.options;

import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.cli.shell.TextFiles;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.SaslConfigs;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** The flags of every command that reaches Kafka. */
public final class KafkaOptions {
  private static final String ALLOWED_URLS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";

  /**
   * The settings that users may not override, as other values would lose, repeat or misroute
   * records. Kafka Streams also reads them with a prefix.
   */
  private static final Pattern OURS =
      Pattern.compile(
          "((main\\.|restore\\.|global\\.)?consumer\\.|producer\\.)?("
              + String.join(
                      "|",
                      "acks",
                      "application.id",
                      "auto.offset.reset",
                      "enable.auto.commit",
                      "enable.idempotence",
                      "group.id",
                      "group.instance.id",
                      "group.protocol",
                      "isolation.level",
                      "partition.assignment.strategy",
                      "partitioner.class",
                      "processing.guarantee",
                      "state.dir",
                      "transactional.id")
                  .replace(".", "\\.")
              + ")");

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = "--kafka",
      paramLabel = "HOST:PORT",
      description =
          "Kafka's bootstrap servers. Without them, up embeds a broker, and doctor asks --server.")
  @Nullable String servers;

  @Option(
      names = "--kafka-config",
      paramLabel = "FILE",
      description =
          "Properties for all Kafka clients, such as TLS and SASL settings. Its bootstrap.servers"
              + " stands in for --kafka.")
  @Nullable Path config;

  @Option(
      names = "--topic-prefix",
      paramLabel = "PREFIX",
      converter = Prefix.class,
      description = "Starts the names of topics and consumer groups. Default: fleetstream.")
  String prefix = KafkaSettings.DEFAULT_PREFIX;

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

  public boolean isGiven() {
    return servers != null || config != null;
  }

  public String prefix() {
    return prefix;
  }

  public @Nullable String servers() {
    return servers;
  }

  /** The settings of --kafka-config. */
  public Map<String, String> clientSettings() {
    return config == null ? Map.of() : overrides(config, read(config));
  }

  /** The broker that --kafka names, or else that of --kafka-config. */
  public KafkaSettings settings() {
    Properties properties = config == null ? new Properties() : read(config);
    String address = servers == null ? properties.getProperty("bootstrap.servers") : servers;
    if (address == null) {
      throw new ParameterException(
          command.commandLine(), "Missing required option: '--kafka=HOST:PORT'");
    }
    return new KafkaSettings(
        address, prefix, config == null ? Map.of() : overrides(config, properties));
  }

  private static Properties read(Path file) {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(TextFiles.read(file)));
    } catch (IOException e) {
      throw FileErrors.cannot("read " + file, e);
    } catch (IllegalArgumentException e) {
      throw new FleetstreamException(
          file + " is not a valid properties file: " + e.getMessage(), e);
    }
    return properties;
  }

  private static Map<String, String> overrides(Path file, Properties properties) {
    Map<String, String> settings = new HashMap<>();
    properties.stringPropertyNames().forEach(key -> settings.put(key, properties.getProperty(key)));
    // Such files are often shared with other tools. The address that --kafka gives wins.
    settings.remove("bootstrap.servers");
    List<String> ours =
        settings.keySet().stream().filter(OURS.asMatchPredicate()).sorted().toList();
    if (!ours.isEmpty()) {
      LoggerFactory.getLogger(KafkaOptions.class)
          .warn(
              "{}: ignoring {}, which Fleetstream has to choose itself",
              file,
              String.join(", ", ours));
      ours.forEach(settings::remove);
    }
    allowTokenEndpoint(settings);
    return settings;
  }

  /**
   * Kafka's client uses only the token endpoints that a system property lists, to protect programs
   * with untrusted settings. This file is the operator's own.
   */
  private static void allowTokenEndpoint(Map<String, String> settings) {
    String url = settings.get(SaslConfigs.SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL);
    if (url != null && System.getProperty(ALLOWED_URLS) == null) {
      System.setProperty(ALLOWED_URLS, url.strip());
    }
  }
}
