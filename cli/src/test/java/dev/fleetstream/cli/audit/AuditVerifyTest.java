package dev.fleetstream.cli.audit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.cli.Run;
import dev.fleetstream.console.Console;
import dev.fleetstream.console.api.VerifyApi;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.testkit.TestBroker;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuditVerifyTest {
  private static final String HEAD = "east:7:9:" + "a".repeat(64);

  private static final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());

  @AutoClose
  private static final Console console =
      Console.open("127.0.0.1", 0, new PrometheusMeterRegistry(PrometheusConfig.DEFAULT));

  @TempDir Path folder;

  @BeforeAll
  static void serve() {
    TopicSetup.ensure(kafka);
    console.serve(new VerifyApi(kafka));
  }

  @Test
  void theHeadsOfALargeFleetAreCheckedAndABreachKeepsTheFile() throws IOException {
    List<String> lines = IntStream.range(0, 2_000).mapToObj(i -> i + HEAD).toList();
    String heads = Files.write(folder.resolve("heads"), lines).toString();

    Run run = verify("--heads", heads, "--save-heads", heads);

    assertThat(run.status()).isEqualTo(1);
    assertThat(run.out()).contains("Removed", "record 7, the kept head, is missing");
    assertThat(run.err()).contains("broken in 2000 places");
    assertThat(Files.readAllLines(Path.of(heads))).isEqualTo(lines);
  }

  @Test
  void whatWouldCheckLessThanItSeemsToIsRefused() throws IOException {
    String heads = Files.write(folder.resolve("heads"), List.of(HEAD, "west")).toString();

    verify("--heads", heads).fails(1, "line 2");
    verify("--heads", heads + "-absent").fails(1, "cannot read");
    verify("--plugin", "dns").fails(2, "--plugin");
    Run.of("audit", "--since", "1h", "verify").fails(2, "come after it");
    assertThat(verify("--cluster", "misspelt").status()).isEqualTo(1);
  }

  private Run verify(String... flags) {
    return Run.of(
        "",
        Run.reading(console, folder),
        Stream.concat(Stream.of("audit", "verify"), Stream.of(flags)).toList());
  }
}
