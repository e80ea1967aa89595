package dev.fleetstream.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  private static final String OBJECT = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          stats                                          | status
          plugin                                         | Missing required subcommand
          status -o xml                                  | table, json, yaml
          status --server 127.0.0.1:1                    | not a server's address
          wait                                           | --for
          wait --for Ready                               | Applied, Healthy
          wait --for Applied --timeout 60                | not a duration
          audit --since noon                             | not a time
          audit --since 1m --until 2m                    | later than --until
          applier                                        | --kafka
          up --log-format xml                            | --log-format
          up --port 70000                                | not a port
          up --topic-prefix a/b                          | cannot start a topic's name
          cluster add East --from-context c              | not a valid name
          cluster add e --from-context c --label a=b/c   | not a valid label value
          cluster add e --from-context c --label env     | KEY=VALUE
          plugin apply p -f - --all-clusters -l a=b      | exclude each other
          plugin apply p -f - --namespace A              | not a valid namespace
          """)
  void wrongUsageEndsWithStatusTwo(String command, String message) {
    Run.of(command.split(" ")).fails(2, message);
  }

  @Test
  void helpIsAResult() {
    assertThat(Run.of("plugin", "apply", "--help").succeeds().out()).contains("--all-clusters");
  }

  @Test
  void aVariableStandsInForItsFlagAndTheFlagWins() {
    Map<String, String> variables =
        Map.of(
            "FLEETSTREAM_FILENAME", "-",
            "FLEETSTREAM_DRY_RUN", "true",
            "FLEETSTREAM_NAMESPACE", "from-variable",
            "FLEETSTREAM_KUBECONFIG", "no-such-file",
            "FLEETSTREAM_VERSION", "1.2.3");

    Run implicit = Run.of(OBJECT, variables, List.of("plugin", "apply", "p"));
    Run explicit =
        Run.of(OBJECT, variables, List.of("plugin", "apply", "p", "--dry-run", "-n", "from-flag"));

    assertThat(implicit.succeeds().out()).contains("namespace: from-variable");
    assertThat(explicit.succeeds().out()).contains("namespace: from-flag");
  }
}
