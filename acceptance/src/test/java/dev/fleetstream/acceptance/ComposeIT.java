package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.cli.Main;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.sandbox.binaries.Tools;
import dev.fleetstream.schemas.json.Json;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** docker-compose.yml, as far as it can be checked without an engine. */
class ComposeIT {
  @Test
  void eachServiceKnowsItsVariablesAndWaitsForTheServersThatTheyName() {
    JsonNode services =
        Json.parse(config(Map.of("HUB_KUBECONFIG", Product.file("hub", ""))).succeeded().out())
            .path("services");

    for (String name : List.of("event-source", "reconciler", "applier", "console")) {
      JsonNode service = services.path(name);
      Map<String, String> variables = Json.strings(service.path("environment"));
      String help = help(Json.text(service, "/command/0"));
      assertThat(variables.keySet()).allSatisfy(it -> assertThat(help).contains(flag(it) + "="));
      assertThat(service.path("depends_on").propertyNames())
          .containsExactlyInAnyOrder(
              URI.create("//" + variables.get("FLEETSTREAM_KAFKA")).getHost(),
              URI.create(variables.get("FLEETSTREAM_SCHEMA_REGISTRY")).getHost());
      assertThat(service.has("secrets")).as(name).isEqualTo(help.contains("--kubeconfig="));
    }
    assertThat(Json.strings(services.at("/kafka/environment")))
        .containsEntry("KAFKA_LOG_FLUSH_INTERVAL_MESSAGES", "1")
        .containsEntry("KAFKA_OFFSETS_RETENTION_MINUTES", String.valueOf(Integer.MAX_VALUE));
    assertThat(services.findValues("ports").stream().flatMap(JsonNode::valueStream))
        .isNotEmpty()
        .allMatch(port -> Json.text(port, "/host_ip").equals("127.0.0.1"));
  }

  @Test
  void withoutAKubeconfigItSaysWhatToSet() {
    config(Map.of()).failedSaying("HUB_KUBECONFIG", "a kubeconfig for the hub");
  }

  private static Product.Run config(Map<String, String> variables) {
    ProcessBuilder compose =
        new ProcessBuilder(
            Tools.dockerCompose(System.err::println).toString(),
            "--file=../docker-compose.yml",
            "config",
            "--format=json");
    compose.environment().clear();
    compose.environment().put("HOME", Product.SCRATCH.toString());
    compose.environment().putAll(variables);
    return Product.run(compose);
  }

  private static String help(String command) {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text);
    Terminal terminal = new Terminal(InputStream.nullInputStream(), out, out, Map.of());
    assertThat(Main.run(terminal, command, "--help")).isZero();
    return text.toString();
  }

  private static String flag(String variable) {
    return variable.replace("FLEETSTREAM_", "--").replace('_', '-').toLowerCase(Locale.ROOT);
  }
}
