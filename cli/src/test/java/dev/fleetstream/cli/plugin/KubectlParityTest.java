package dev.fleetstream.cli.plugin;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fleetstream.cli.Run;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MappingIterator;
import tools.jackson.databind.json.JsonMapper;

/** Gives the same files to {@code plugin apply --dry-run} and to kubectl. */
class KubectlParityTest {
  private static final Path SAMPLES = Path.of("src/test/resources/manifests");
  private static final String BOM = "\uFEFF";
  private static final String A = "apiVersion: v1\nkind: Gizmo\nmetadata: {name: a}\n";
  private static final String B = A.replace("name: a", "name: b");
  private static final String JSON =
      """
      {
      \t"apiVersion": "v1", "kind": "Gizmo", "metadata": {"name": "json"},
      \t"spec": [1.0, 1e3, -0, 0.1, "no", "\\u00e9", null]
      }
      """;

  private final TestCluster hub = TestClusters.shared("hub", "east").cluster("hub");
  @TempDir Path dir;

  static Stream<Path> samples() throws IOException {
    try (Stream<Path> files = Files.list(SAMPLES)) {
      return files.sorted().toList().stream();
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void aSampleGivesKubectlsObjectsFromAFileAndWithCrlfFromStandardInput(Path file)
      throws IOException {
    List<JsonNode> expected = byKubectl(file);
    String crlf = Files.readString(file).replaceAll("\r?\n", "\r\n");

    assertThat(objectsOf(dryRun("", file.toString()))).isEqualTo(expected);
    assertThat(objectsOf(dryRun(crlf, "-"))).isEqualTo(expected);
    assertThat(byKubectl(save(shard(dryRun("", file.toString()))))).isEqualTo(expected);
  }

  static Stream<Arguments> savedFiles() {
    String block = "text: |\n  one\n\n  two\nfolded: \"one\n  two\"\n";
    return Stream.of(
        arguments("CR alone", (A + block).replace("\n", "\r")),
        arguments("CRLF converted twice", (A + block).replace("\n", "\r\r\n")),
        arguments("joined files with marks", BOM + A + "---\n" + BOM + "# two\n" + B),
        arguments("separators", "---\t\n" + A + "...\n---# note\n\n--- \nnull\n---\n" + B + "---"),
        arguments("tabs", A + "a:\tb\tc\t# note\nd: 'e\tf'\t\ng: |\t\n  h\ti\t\n  \tj\n"),
        arguments("an indented file", A.indent(2)),
        arguments("a repeated key", A + "a: {b: 1}\na: {c: 2}\n"),
        arguments("wide characters", A + "a: é" + "😀".repeat(600) + "\nb: {😀: \"\\U0001F600\"}"),
        arguments("JSON", BOM + JSON.replace("\n", "\r\n")),
        arguments("a stream of JSON", JSON + JSON.replace("json", "more")),
        arguments("JSON among YAML", JSON + "---\n" + A),
        arguments("JSON under a comment", "# note\n" + JSON),
        arguments("JSON with a last comma", JSON.replace("null]", "null],")),
        arguments(
            "a List in JSON",
            "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[" + JSON + "]}"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("savedFiles")
  void aFileGivesKubectlsObjectsHoweverItWasSaved(String way, String text) throws IOException {
    Path file = save(text);

    assertThat(objectsOf(dryRun("", file.toString()))).as(way).isEqualTo(byKubectl(file));
  }

  @Test
  void aFolderGivesKubectlsObjectsInKubectlsOrder() throws IOException {
    Files.writeString(dir.resolve("10 redirected.yml"), BOM + A.replace("\n", "\r\n"), UTF_16LE);
    Files.writeString(dir.resolve("2.json"), JSON);
    Files.writeString(dir.resolve("empty.yaml"), "");
    Files.writeString(dir.resolve("notes.txt"), "not: [a manifest");
    Files.writeString(Files.createDirectory(dir.resolve("15")).resolve("b.yaml"), B);

    assertThat(objectsOf(dryRun("", dir.toString()))).hasSize(2).isEqualTo(byKubectl(dir));
    assertThat(objectsOf(dryRun("", dir.toString(), "-R")))
        .hasSize(3)
        .isEqualTo(byKubectl(dir, "-R"));
  }

  @Test
  void anObjectThatIsRepeatedUnchangedCountsOnce() throws IOException {
    assertThat(objectsOf(dryRun(A + "---\n" + A, "-"))).isEqualTo(byKubectl(save(A)));
  }

  static Stream<Arguments> malformedFiles() {
    return Stream.of(
        arguments(8, A + "---\napiVersion: v1\nmetadata:\n    name: b\n  namespace: default\n"),
        arguments(5, A + "spec:\n\ta: 1\n"),
        arguments(4, A + "spec: {{ .Values.spec }}\n"),
        arguments(4, A + "spec: *missing\n"),
        arguments(4, A + "spec: \0\n"),
        arguments(5, A + "---\napiVersion: v1\nmetadata: {name: b}\n"),
        arguments(1, A.replace("}", ", labels: {version: 1.0}}")),
        arguments(1, A.replace("}", ", namespace: no}")),
        arguments(3, JSON.replace("null]", "null}")),
        arguments(1, "[" + JSON + "]"));
  }

  @ParameterizedTest
  @MethodSource("malformedFiles")
  void whatKubectlRefusesIsRefusedWithFileAndLineAndNothingIsPrinted(int line, String text)
      throws IOException {
    Path file = save(text);
    Files.writeString(dir.resolve("a-good-one.yaml"), B);

    assertThatThrownBy(() -> byKubectl(file)).hasMessageContaining("failed: error");
    dryRun("", dir.toString()).fails(1, file + ": line " + line + ": ");
  }

  private Path save(String text) throws IOException {
    return Files.writeString(dir.resolve("in.yaml"), text);
  }

  /** An empty patch makes kubectl print what it has read, with no server to add defaults. */
  private List<JsonNode> byKubectl(Path path, String... flags) {
    Stream<String> args =
        Stream.of("patch", "--local", "--type=merge", "-p={}", "-o=json", "-f=" + path);
    String printed = hub.kubectl(Stream.concat(args, Stream.of(flags)).toArray(String[]::new));
    try (MappingIterator<JsonNode> objects =
        JsonMapper.shared().readerFor(JsonNode.class).readValues(printed)) {
      return objects.readAll();
    }
  }

  private static Run dryRun(String input, String... pathAndFlags) {
    Stream<String> args = Stream.of("plugin", "apply", "p", "--dry-run", "-f");
    return Run.of(input, Map.of(), Stream.concat(args, Stream.of(pathAndFlags)).toList());
  }

  private static String shard(Run run) {
    return Json.text(read(run.succeeds().out()).get(0), "/data/manifests.yaml");
  }

  private static List<JsonNode> objectsOf(Run run) {
    return read(shard(run));
  }

  private static List<JsonNode> read(String yaml) {
    return List.copyOf(ManifestReader.read("output", yaml.getBytes(UTF_8)));
  }
}
