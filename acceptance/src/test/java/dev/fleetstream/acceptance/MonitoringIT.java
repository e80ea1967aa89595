package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.fleetstream.sandbox.binaries.Tools;
import dev.fleetstream.schemas.json.Json;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Holds the product, the alert rules and the manual to the same metrics. */
class MonitoringIT {
  private static final Path RULES = Path.of("../deploy/prometheus/alerts.yaml");
  private static final Path RULE_TESTS = RULES.resolveSibling("alerts.test.yaml");
  private static final Path MANUAL = Path.of("../docs/monitoring.md");
  private static final String METRIC = "fleetstream_[a-z_]+";
  private static final String LATENCY = "fleetstream_event_to_applied_seconds";

  private static Scrape before;
  private static Scrape after;

  private record Scrape(String text) {
    static Scrape now() throws IOException, InterruptedException {
      return new Scrape(Fleet.shared().up.get("/metrics").body());
    }

    /** The values of the series that a selector such as {@code name{label="value"}} picks. */
    List<Double> values(String selector) {
      String name = selector.replaceFirst("\\{.*", "");
      List<String> labels = find("\\w+=\"[^\"]*\"", selector);
      return text.lines()
          .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
          .filter(line -> labels.stream().allMatch(line::contains))
          .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)))
          .toList();
    }

    double sum(String selector) {
      assertThat(values(selector)).as(selector).isNotEmpty();
      return values(selector).stream().mapToDouble(value -> value).sum();
    }
  }

  @BeforeAll
  static void installAndHeal() throws Exception {
    Fleet fleet = Fleet.shared();
    before = Scrape.now();
    fleet.plugin(
        "measured",
        """
        namespace: default
        deletionPolicy: Orphan
        resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: measured}, data: {k: v}}]
        """);
    fleet.awaitHealthy("measured");
    fleet.east.kubectl("delete", "configmap", "-n", "default", "measured", "--wait=false");
    eventually()
        .untilAsserted(
            () -> {
              after = Scrape.now();
              assertThat(growth(LATENCY + "_count{cause=\"member\"}")).isPositive();
              assertThat(after.text()).doesNotContain(" NaN\n");
            });
  }

  @AfterAll
  static void remove() {
    Fleet.shared().remove("measured");
  }

  @Test
  void theMetricsTellWhatHappened() {
    assertThat(growth(LATENCY + "_count{cause=\"hub\"}")).isGreaterThanOrEqualTo(2);
    assertThat(growth(LATENCY + "_sum{cause=\"hub\"}")).isPositive();
    assertThat(growth(LATENCY + "_sum{cause=\"member\"}")).isPositive();
    assertThat(growth("fleetstream_drift_total{mode=\"Correct\"}")).isPositive();
    assertThat(growth("fleetstream_applier_outcomes_total{action=\"Apply\",result=\"Created\"}"))
        .isGreaterThanOrEqualTo(2);
    assertThat(after.sum("fleetstream_installations{state=\"Healthy\"}")).isPositive();
    assertThat(after.sum("fleetstream_clusters")).isGreaterThanOrEqualTo(2);
    assertThat(after.sum("fleetstream_ready")).isOne();
    assertThat(after.sum("fleetstream_watch_age_seconds{member=\"east\"}")).isPositive();
    assertThat(after.text())
        .as("no label names an object or a plugin")
        .doesNotContain("measured\"");
  }

  @Test
  void theConsoleCatchesUpWithTheAuditTrail() {
    eventually()
        .until(
            () ->
                Scrape.now()
                        .sum(
                            "fleetstream_consumer_lag_records{consumer=\"console\",topic=\"audit\"}")
                    == 0);
  }

  @Test
  void whateverTheRulesSelectIsServed() throws IOException {
    assertThat(find(METRIC + "(\\{[^}]*})?", Files.readString(RULES)))
        .isNotEmpty()
        .allSatisfy(selector -> assertThat(after.values(selector)).as(selector).isNotEmpty());
  }

  @Test
  void theManualListsExactlyWhatIsServedWithItsLabels() throws IOException {
    List<String> served =
        find("(?m)(?<=^# TYPE )" + METRIC, after.text()).stream()
            .filter(name -> !name.equals(LATENCY + "_max"))
            .map(name -> name + " " + labelsOf(name))
            .toList();
    Matcher rows =
        Pattern.compile("(?m)^\\| `(" + METRIC + ")` \\|([^|]*)\\|")
            .matcher(Files.readString(MANUAL));

    assertThat(rows.results().map(row -> row.group(1) + " " + find("\\w+", row.group(2))))
        .containsExactlyInAnyOrderElementsOf(served);
  }

  @Test
  void everyAlertHasARemedyAndATest() throws IOException {
    List<String> alerts = find("(?<=alert: )\\w+", Files.readString(RULES));

    assertThat(find("(?m)(?<=^\\| `)Fleetstream\\w+", Files.readString(MANUAL)))
        .isNotEmpty()
        .containsExactlyElementsOf(alerts);
    assertThat(Files.readString(RULE_TESTS)).contains(alerts);
  }

  @Test
  void promtoolAcceptsTheRulesAndTheirTestsPass() {
    Product.run(promtool("check", "rules", RULES.toString())).succeeded();
    Product.run(promtool("test", "rules", RULE_TESTS.toString())).succeeded();
  }

  @Test
  void promtoolAcceptsTheMetrics() {
    File scrape = new File(Product.file("metrics.txt", after.text()));

    Product.run(promtool("check", "metrics").redirectInput(scrape)).succeeded();
  }

  @Test
  void withJsonLogsAllOfStandardErrorIsJson() {
    Product.Run run =
        Fleet.shared()
            .run("up", "--log-format=json", "--verbose", "--port=0", "--kubeconfig=absent");

    List<JsonNode> lines = run.err().lines().map(Json::parse).toList();
    assertThat(run.status()).isOne();
    assertThat(lines)
        .allSatisfy(
            line -> assertThat(line.propertyNames()).contains("time", "level", "logger", "message"))
        .anyMatch(line -> Json.text(line, "/logger").startsWith("org.eclipse.jetty"))
        .anyMatch(
            line ->
                Json.text(line, "/level").equals("ERROR")
                    && Json.text(line, "/message").contains("absent"));
  }

  private static double growth(String selector) {
    return after.sum(selector) - before.sum(selector);
  }

  private static List<String> labelsOf(String metric) {
    String series = String.join("", find("(?m)^" + metric + "(_count)?\\{.*", after.text()));
    return find("\\w+(?==\")", series).stream().distinct().toList();
  }

  private static List<String> find(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(MatchResult::group).toList();
  }

  private static ProcessBuilder promtool(String... arguments) {
    Path program =
        Tools.promtool()
            .orElseGet(() -> abort("put promtool on the PATH, or set FLEETSTREAM_PROMTOOL to it"));
    return new ProcessBuilder(
        Stream.concat(Stream.of(program.toString()), Arrays.stream(arguments)).toList());
  }
}
