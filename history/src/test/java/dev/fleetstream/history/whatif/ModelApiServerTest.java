package dev.fleetstream.history.whatif;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.kube.model.ModelApiServer;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Plans rest on the model, so it is compared with a real server. */
class ModelApiServerTest {
  private final TestCluster cluster = TestClusters.shared("model").cluster("model");
  private final String name = "m" + UUID.randomUUID();

  @TempDir Path folder;

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      a dropped field goes         | data: {a: x, b: x} | data: {c: x}       | data: {a: z}
      a dropped map goes           | data: {a: x}       | immutable: false   | binaryData: {d: eA==}
      a shared field stays         | data: {a: x, b: x} | data: {b: x}       | data: {a: x}
      a conflict is taken          | data: {a: x}       | data: {a: z, c: x} | data: {a: x}
      a manager with no field goes | data: {a: x}       | data: {a: z}       | data: {a: x}
      """)
  void anApplyGivesWhatTheServerGives(String behaviour, String ours, String theirs, String next)
      throws IOException {
    apply("fleetstream", ours);
    ObjectNode live = apply("other", theirs);

    ObjectNode model = ModelApiServer.apply(manifest(next), live);
    ObjectNode real = apply("fleetstream", next);

    assertThat(ObjectDiff.content(model)).as(behaviour).isEqualTo(ObjectDiff.content(real));
    assertThat(othersFields(model)).as(behaviour).isEqualTo(othersFields(real));
  }

  private static List<JsonNode> othersFields(JsonNode object) {
    return object
        .at("/metadata/managedFields")
        .valueStream()
        .filter(entry -> !ModelApiServer.isOurs(entry))
        .map(entry -> entry.path("fieldsV1"))
        .toList();
  }

  private ObjectNode apply(String manager, String fields) throws IOException {
    Path file = Files.writeString(folder.resolve("manifest.json"), Json.write(manifest(fields)));
    return Json.parseObject(
        cluster.kubectl(
            "apply",
            "--server-side",
            "--force-conflicts",
            "--field-manager=" + manager,
            "--show-managed-fields",
            "-o=json",
            "-f",
            file.toString()));
  }

  private ObjectNode manifest(String fields) {
    String yaml = "apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: default, name: %s}\n%s";
    return ManifestReader.readMap("the test", yaml.formatted(name, fields).getBytes(UTF_8));
  }
}
