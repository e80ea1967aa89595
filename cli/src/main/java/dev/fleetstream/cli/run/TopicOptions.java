package dev.fleetstream.cli.run;

import dev.fleetstream.cli.options.Times;
import dev.fleetstream.kafka.topics.TopicSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags of the commands that create the topics. */
final class TopicOptions {
  @Option(
      names = "--partitions",
      paramLabel = "N",
      converter = Count.class,
      description =
          "Partitions for the clusters, and so the most processes of one service that get work. It cannot change later. Default: 4.")
  @Nullable Integer partitions;

  @Option(
      names = "--replication-factor",
      paramLabel = "N",
      converter = Count.class,
      description =
          "Copies of each new topic. Default: 3, or the number of brokers if that is less.")
  @Nullable Integer replicationFactor;

  @Option(
      names = "--retention",
      paramLabel = "DURATION",
      converter = Retention.class,
      description =
          "How long history other than the audit trail is kept, or \"forever\". It applies to existing topics too. Default: 30d.")
  @Nullable Duration retention;

  @Option(
      names = "--audit-retention",
      paramLabel = "DURATION",
      converter = Retention.class,
      description =
          "How long audit records are kept. It applies to an existing topic too. Default: forever.")
  @Nullable Duration auditRetention;

  TopicSettings settings() {
    return new TopicSettings(partitions, replicationFactor, retention, auditRetention);
  }

  static final class Count implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      if (!text.matches("[1-9][0-9]{0,2}")) {
        throw new TypeConversionException("\"" + text + "\" is not a number from 1 to 999.");
      }
      return Integer.valueOf(text);
    }
  }

  static final class Retention implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      if (text.equals("forever")) {
        return TopicSettings.FOREVER;
      }
      Duration retention = new Times.Length().convert(text);
      // It also guards against "1m" that was meant as a month.
      if (retention.compareTo(Duration.ofDays(1)) < 0) {
        throw new TypeConversionException(
            "\"%s\" is less than a day, so an outage could cost records that nobody has read. Write it like 7d, or \"forever\"."
                .formatted(text));
      }
      return retention;
    }
  }
}
