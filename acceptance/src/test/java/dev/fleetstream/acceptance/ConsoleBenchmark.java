package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Times the matrix of a {@link MadeUpFleet}, and the start of a command. It also takes the docs'
 * picture.
 */
class ConsoleBenchmark {
  private static final int REPEATS = 9;
  private static final String UNTIL_PAINTED =
      """
      const start = %s;
      %s;
      const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      do await frame(); while (!document.querySelector('.cell'));
      return Math.round(performance.now() - start);
      """;

  @Test
  void aThousandClustersByFiftyPlugins() throws IOException {
    KafkaSettings kafka =
        new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
    Daemon console =
        Daemon.start(
            Map.of(
                "JAVA_OPTS", "", "KUBECONFIG", TestClusters.shared("hub").kubeconfig().toString()),
            Product.freePort(),
            "console",
            "--kafka=" + kafka.bootstrapServers(),
            "--topic-prefix=" + kafka.prefix(),
            "--data-dir=" + Product.SCRATCH.resolve("console"));
    console.awaitReady();
    MadeUpFleet.publish(kafka, ConsoleBenchmark::badDay);
    try (Browser browser = new Browser()) {
      browser.open(console.link());
      browser.awaitText(".heading", "1,000 clusters");
      Files.write(Path.of("target/console.png"), browser.screenshot());
      report(
          "Opening the matrix",
          i -> {
            browser.open(console.url());
            return (Long) browser.run(UNTIL_PAINTED.formatted(0, ""));
          });
      report(
          "Scrolling to other rows",
          i -> time(browser, "document.querySelector('.matrix').scrollTop += 3000"));
      report(
          "Filtering",
          i ->
              time(
                  browser,
                  "const input = document.querySelector('[name=clusters]'); input.value = 'env=%s'; input.dispatchEvent(new Event('input'))"
                      .formatted(i % 2 == 0 ? "prod" : "test")));
    }
    report(
        "status --cluster, with the JVM's start",
        i -> {
          long start = System.nanoTime();
          assertThat(
                  Product.run(
                          Map.of("JAVA_OPTS", ""),
                          "status",
                          "--cluster=c1001",
                          "--server",
                          console.url())
                      .succeeded()
                      .out())
              .contains("p59");
          return (System.nanoTime() - start) / 1_000_000;
        });
  }

  private static InstallationState badDay(int cluster, int plugin) {
    if (cluster % 331 == 0) {
      return InstallationState.Unreachable;
    }
    if (plugin == 23 && cluster % 3 != 0) {
      return cluster % 97 == 0
          ? InstallationState.Failed
          : cluster % 3 == 1 ? InstallationState.Applying : InstallationState.Waiting;
    }
    return cluster * plugin % 4_001 < 4 ? InstallationState.Drifted : InstallationState.Healthy;
  }

  private static long time(Browser browser, String action) {
    return (Long) browser.run(UNTIL_PAINTED.formatted("performance.now()", action));
  }

  private static void report(String what, IntToLongFunction millis) {
    long[] times = IntStream.range(0, REPEATS).mapToLong(millis).sorted().toArray();
    System.out.printf(
        "%s: median %d ms, slowest %d ms%n", what, times[REPEATS / 2], times[REPEATS - 1]);
  }
}
