package dev.fleetstream.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.console.Console;
import dev.fleetstream.schemas.json.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The answers are scripted, as a real pipeline passes through these states too fast to catch. */
class ReadCommandsTest {
  private final Deque<String> answers = new ConcurrentLinkedDeque<>();
  private final List<String> queries = new CopyOnWriteArrayList<>();
  private HttpServer server;

  @BeforeEach
  void serve() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/api/v1",
        exchange -> {
          queries.add(exchange.getRequestURI().getRawQuery());
          String answer = answers.size() > 1 ? answers.remove() : answers.element();
          if (answer.startsWith("{")) {
            exchange.getResponseHeaders().add(Console.API_HEADER, "v1");
          }
          exchange.sendResponseHeaders(answer.startsWith("{'error") ? 503 : 200, 0);
          exchange.getResponseBody().write(answer.replace('\'', '"').getBytes(UTF_8));
          exchange.close();
        });
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void waitEndsOnlyWhenTheCurrentSpecHasReachedTheState() {
    answers.add("{'error': 'starting'}");
    answers.add(
        status("Healthy", false, "'current': false, 'pending': ['FleetPlugin dns changed']"));
    answers.add("{'installations': [], 'current': true}");
    answers.add(status("Healthy", true, "'current': true"));
    answers.add(status("Healthy", false, "'current': true, 'plugins': [{'problem': 'broken'}]"));
    answers.add(status("Applied", false, "'current': true"));
    answers.add(status("Healthy", false, "'current': true"));

    Run run = run("wait", "--for", "Healthy").succeeds();

    assertThat(queries).hasSize(7).containsOnly("current=true");
    assertThat(run.err()).contains("waiting: ");
    assertThat(run.out()).contains("Healthy").doesNotContain("waiting");
    run("wait", "--for", "Applied", "--timeout", "0").succeeds();
  }

  @Test
  void statusNamesTheObjectsThatNoPluginWants() {
    answers.add(
        "{'clusters': [{'name': 'east', 'unwanted': {'count': 3, 'examples': ['Role db/a']}}, {'name': 'west', 'unwanted': null}]}");

    assertThat(run("status").succeeds().out())
        .contains("no plugin wants", "cluster east: Role db/a (and 2 more)")
        .doesNotContain("west");
  }

  @Test
  void historyShowsTheLatestEntriesOldestFirstAndOnlyTheChangedLinesOfAFile() {
    answers.add(
        """
    {'more': true, 'entries': [
      {'time': '2025-01-31T02:11:00Z', 'cluster': 'east', 'verb': 'Changed', 'changedBy': 'ev\\u001b[2Jil', 'diff': [
        {'path': '/data/a~1b', 'before': '\\'one\\\\ntwo\\\\nend\\'', 'after': '\\'one\\\\n2\\\\nend\\''}]},
      {'time': '2025-01-31T02:10:00Z', 'verb': 'Created'}]}
    """);

    Run run = run("history").succeeds();

    assertThat(run.out())
        .containsSubsequence("(hub)", "ev [2Jil", "/data/a/b:", "- two", "+ 2")
        .doesNotContain("one", "end");
    assertThat(run.err()).contains("--since");
    assertThat(queries).containsExactly("reverse=true");
  }

  @Test
  void historyAroundATimeReadsEveryPage() {
    answers.add("{'more': true, 'cursor': 'c', 'entries': [{'verb': 'Created'}]}");
    answers.add("{'entries': [{'verb': 'Deleted'}]}");

    assertThat(
            run("history", "--at", "2025-01-31T02:10:00Z", "-o", "json").succeeds().out().lines())
        .hasSize(2);
    assertThat(queries.get(1))
        .contains("since=2025-01-31T02%3A05", "until=2025-01-31T02%3A15", "after=c");
  }

  @Test
  void explainGathersEveryPageOfObstacles() {
    answers.add(
        "{'summary': 'Failed.', 'more': true, 'obstacles': [{'sentence': 'first\\u001b[2J'}]}");
    answers.add("{'obstacles': [{'sentence': 'second'}]}");

    assertThat(run("explain", "--cluster", "east", "--plugin", "dns").succeeds().out())
        .containsSubsequence("Failed.", "first [2J", "second");
    assertThat(queries.get(1)).contains("skip=1");
  }

  @Test
  void historyAndExplainRefuseWrongUsageBeforeTheyAsk() {
    run("explain", "--cluster", "east").fails(2, "either --plugin or KIND/NAME");
    run("explain", "--plugin", "dns").fails(2, "--cluster");
    run("history", "web").fails(2, "not KIND/NAME");
    run("history", "-n", "shop").fails(2, "--namespace needs KIND/NAME");
    run("history", "--at", "1h", "--since", "2h").fails(2, "--at goes with neither");
    assertThat(queries).isEmpty();
  }

  @Test
  void aTimeoutGivesTheReasons() {
    answers.add(status("Failed", false, "'current': true"));

    run("wait", "--for", "Applied", "--timeout", "0")
        .fails(1, "timed out", "east: plugin dns is Failed: details");
  }

  @Test
  void waitGivesUpAtOnceOnWhatTheHubDoesNotHave() {
    answers.add("{'installations': [], 'current': true, 'missing': ['FleetPlugin dsn']}");

    run("wait", "--for", "Applied", "--plugin", "dsn")
        .fails(1, "the hub has no FleetPlugin dsn, says http://");
    assertThat(queries).hasSize(1);
  }

  @Test
  void statusShowsTheProblemOfAPluginThatIsInstalledNowhere() {
    answers.add(
        "{'installations': [], 'plugins': [{'name': 'dns', 'problem': 'no\\u001b[2J source'}]}");

    assertThat(run("status", "--cluster", "a&b").succeeds().out())
        .contains("plugin dns: no [2J source");
    assertThat(queries).containsExactly("cluster=a%26b");
  }

  @Test
  void auditPrintsEveryPageWithOneRecordALine() {
    answers.add("{'records': [{'id': 'a'}, {'id': 'b'}], 'cursor': 'c1', 'more': true}");
    answers.add("{'records': [{'id': 'c'}], 'cursor': 'c2', 'more': false}");

    assertThat(run("audit", "-o", "json").succeeds().out().lines())
        .map(line -> Json.text(Json.parse(line), "/id"))
        .containsExactly("a", "b", "c");
    assertThat(queries.get(1)).isEqualTo("after=c1");
  }

  @Test
  void followOutlastsAnOutageAndKeepsItsPlace() {
    answers.add("{'records': [{'id': 'a'}], 'cursor': 'c1'}");
    answers.add("{'error': 'starting'}");
    answers.add("{'records': [{'id': 'b'}], 'cursor': 'c2'}");
    answers.add("something else entirely");

    Run run = run("audit", "-o", "json", "--follow");

    assertThat(run.out().lines()).hasSize(2);
    assertThat(queries).endsWith("after=c1", "after=c1", "after=c2");
    assertThat(run.err()).contains("starting", "not Fleetstream's API");
  }

  @Test
  void aServerThatIsAwayIsNamed() {
    server.stop(0);

    run("status").fails(1, "cannot reach Fleetstream at http://127.0.0.1:", "--server");
  }

  private static String status(String state, boolean removing, String rest) {
    return "{'installations': [{'cluster': 'east', 'plugin': 'dns', 'revision': 1, 'state': '%s', 'message': 'details', 'removing': %s}], %s}"
        .formatted(state, removing, rest);
  }

  private Run run(String... args) {
    String address = "http://127.0.0.1:" + server.getAddress().getPort();
    return Run.of("", Map.of("FLEETSTREAM_SERVER", address), List.of(args));
  }
}
