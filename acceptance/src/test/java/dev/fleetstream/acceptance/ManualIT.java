package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.util.List;
import java.util.stream.StreamSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The hub checks the manual's YAML against the CRDs. {@link DemoIT} runs the guide. */
class ManualIT {
  private final TestCluster hub = Fleet.shared().hub;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "plugins.md",
        "sources.md",
        "hooks.md",
        "rollouts.md",
        "safety.md",
        "debugging.md"
      })
  void theHubAcceptsEachSpec(String page) throws IOException {
    List<String> resources =
        Manual.blocks(page, "yaml").stream()
            .flatMap(block -> StreamSupport.stream(new Yaml().loadAll(block).spliterator(), false))
            .map(document -> Json.write(complete(Json.tree(document))))
            .toList();

    String file = Product.file("manual.yaml", String.join("\n---\n", resources));

    assertThat(hub.kubectl("create", "--dry-run=server", "--validate=strict", "-f", file).lines())
        .isNotEmpty()
        .hasSameSizeAs(resources);
  }

  /** An example may be a whole resource, a part of a spec, or a plugin's objects. */
  private static ObjectNode complete(JsonNode example) {
    ObjectNode spec =
        example.isArray()
            ? Json.object().set("resources", example)
            : (ObjectNode) (example.has("spec") ? example.get("spec") : example);
    boolean cluster = Json.text(example, "/kind").equals("FleetCluster") || spec.has("observe");
    if (cluster) {
      spec.putIfAbsent("connection", Json.object().put("hub", true));
    } else {
      spec.putIfAbsent(
          "resources",
          Json.parse(
              "[{\"apiVersion\": \"v1\", \"kind\": \"Namespace\", \"metadata\": {\"name\": \"any\"}}]"));
    }
    return Json.object()
        .put("apiVersion", FleetKind.API_VERSION)
        .put("kind", cluster ? "FleetCluster" : "FleetPlugin")
        .set("metadata", Json.object().put("name", "from-the-manual"))
        .set("spec", spec);
  }
}
