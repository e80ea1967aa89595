package dev.fleetstream.kube.manifest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

class ManifestReaderTest {
  private static final String HEAD = "apiVersion: v1\nkind: Gizmo\nmetadata: {name: a}\n";
  private static final String MEBIBYTE =
      "---\n" + HEAD + "a: &a " + "x".repeat(1 << 15) + "\nb: [" + "*a, ".repeat(31) + "]\n";
  private static final String JSON =
      "{\"apiVersion\":\"v1\",\"kind\":\"Gizmo\",\"metadata\":{\"name\":\"a\"}}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          [yes, Off, y, N, True, yEs, 'no']   | [true, false, true, false, true, "yEs", "no"]
          [0440, 0o17, 0x1F, 0b11, -0x10, 0]  | [288, 15, 31, 3, -16, 0]
          [1_000, +5, 089, 1e3, 1.0, .5]      | [1000, 5, 89, 1000, 1, 0.5]
          [9007199254740993, 1e999, 1.2.3]    | [9007199254740993, "1e999", "1.2.3"]
          [~, null, '', =, "12:30"]           | [null, null, "", "=", "12:30"]
          12:30                               | "12:30"
          2020-01-02                          | "2020-01-02"
          [!!str 1, !!int '2', !!binary aGk=] | ["1", 2, "hi"]
          {9000: tcp, y: 1, a: 1, a: 2}       | {"9000": "tcp", "true": 1, "a": 2}
          [&m {a: 1, b: 1}, {<<: *m, b: 2}]   | [{"a": 1, "b": 1}, {"a": 1, "b": 2}]
          {<<: [{a: 1}, {a: 2, b: 2}]}        | {"a": 1, "b": 2}
          {a: 1, <<: {a: 2}, '<<': 3}         | {"a": 2, "<<": 3}
          """)
  void valuesGetKubectlsTypes(String yaml, String json) {
    assertThat(read(HEAD + "spec: " + yaml).get(0).get("spec")).isEqualTo(Json.parse(json));
  }

  @Test
  void documentsAreSplitWhateverTheEditorLeftBehind() {
    String text =
        ("\uFEFF" + HEAD + "text: |\n  ---\n  # kept\n---   \n# nothing\n---\n--- # note\n" + HEAD)
            .replace("\n", "\r\n");

    assertThat(read(text)).hasSize(2);
    assertThat(Json.text(read(text).get(0), "/text")).isEqualTo("---\n# kept\n");
    assertThat(ManifestReader.read("in.yaml", HEAD.getBytes(UTF_16))).isEqualTo(read(HEAD));
    assertThat(read("# nothing")).isEmpty();
  }

  @Test
  void jsonStreamsAndFlowYamlGiveTheSameObjects() {
    List<ObjectNode> two = read(HEAD + "---\n" + HEAD);

    assertThat(read("\uFEFF" + JSON + "\n\t" + JSON)).isEqualTo(two);
    assertThat(read(JSON + "\n---\n" + JSON.replace("\"", "").replace(":", ": "))).isEqualTo(two);
  }

  @Test
  void listsAreFlattened() {
    String lists =
        """
        kind: List
        items: [{apiVersion: v1, kind: GizmoList, items: [{metadata: {name: a}}]}]
        ---
        kind: GizmoList
        items:
        """;

    assertThat(read(lists)).isEqualTo(read(HEAD));
  }

  @Test
  void changingAnAliasedValueLeavesItsAnchorAlone() {
    ObjectNode object = read(HEAD + "one: &x {a: 1}\ntwo: *x").get(0);

    object.withObjectProperty("two").put("a", 2);

    assertThat(object.at("/one/a").asInt()).isEqualTo(1);
  }

  static Stream<Arguments> faults() {
    String deep = "[".repeat(150) + "%s" + "]".repeat(150);
    return Stream.of(
        arguments("line 4: invalid YAML", HEAD + "password: hunter2: x"),
        arguments("line 6: metadata is given twice", HEAD + HEAD),
        arguments("line 4: invalid YAML", HEAD + "password: !hunter2!x y"),
        arguments("line 4: invalid YAML", HEAD + "password: hunter2\u0001"),
        arguments("line 4: an alias", HEAD + "password: *hunter2"),
        arguments("line 4: an alias", HEAD + "loop: &x [*x]"),
        arguments("line 4: a key must be", HEAD + "password: {{ hunter2 }}"),
        arguments("line 4: Kubernetes has no infinite", HEAD + "size: .inf"),
        arguments("line 2: invalid JSON", JSON + "\n{\"password\": hunter2}"),
        arguments("line 5: expected a Kubernetes object", HEAD + "---\nhunter2"),
        arguments("line 1: the object has no kind", "password: hunter2"),
        arguments("line 1: the object has no apiVersion", "kind: Secret"),
        arguments("line 1: metadata.name must be text", HEAD.replace("name: a", "name: 7")),
        arguments("line 1, item 1: the object has no metadata.name", HEAD + "items: [{}]"),
        arguments("line 1: metadata.namespace must be", HEAD.replace("}", ", namespace: no}")),
        arguments("line 1: metadata.labels must hold", HEAD.replace("}", ", labels: {v: 1.0}}")),
        arguments("line 1: invalid YAML", "```yaml\n" + HEAD + "```"),
        arguments("line 3: invalid YAML", HEAD.replace("kind: ", "kind:\u00A0")),
        arguments("line 2: invalid JSON", "{\"a\": 1,\n// hunter2\n\"b\": 2}"),
        arguments("Read as YAML: line 2: an alias", "{a: 1,\nb: *hunter2}"),
        arguments("line 1: a number is too large", "{\"a\": 1e999}"),
        arguments("line 5: invalid YAML: found character '\\t(TAB)'", HEAD + "a:\n\tb: hunter2"),
        arguments("limit of 3 MiB", doubling("[*a, *a]", 60)),
        arguments("limit of 3 MiB", doubling("{<<: [*a, *a]}", 60)),
        arguments("limit of 3 MiB", HEAD + "a: " + "x".repeat(4 << 20)),
        arguments("limit of 3 MiB", JSON.replace("Gizmo", "x".repeat(4 << 20))),
        arguments("limit of 3 MiB", HEAD + "escaped: '" + "\"".repeat(2 << 20) + "'"),
        arguments("250000 keys and values", HEAD + "a:\n" + "- 1\n".repeat(2_000_000)),
        arguments("250000 keys and values", "{\"a\": [" + "{},".repeat(2_000_000)),
        arguments("2000000 keys and values", doubling("[*a, *a]", 14).repeat(40)),
        arguments("limit of 32 MiB", MEBIBYTE.repeat(33)),
        arguments("limit of 5000", "kind: List\nitems:\n" + ("- " + JSON + "\n").repeat(5_001)),
        arguments("limit of 3 MiB", HEAD + "text: |\n" + "  hunter2 hunter2\n".repeat(200_000)),
        arguments("limit of 5000", (HEAD + "---\n").repeat(5_001)),
        arguments("limit of 200", HEAD + "a: " + "[".repeat(100_000)),
        arguments("limit of 200", "{\"a\": " + "[".repeat(100_000)),
        arguments(
            "limit of 200",
            HEAD + "a: &x " + deep.formatted("1") + "\nb: " + deep.formatted("*x")));
  }

  /** An object in which each value holds the one before it twice. */
  private static String doubling(String twice, int times) {
    StringBuilder text = new StringBuilder("---\n" + HEAD + "a0: &a0 {x: 1}\n");
    for (int level = 1; level <= times; level++) {
      text.append("a%s: &a%s %s\n".formatted(level, level, twice.replace("a", "a" + (level - 1))));
    }
    return text.toString();
  }

  @Test
  void aListMayBeLargerThanAnObject() {
    String items = String.join(",", nCopies(4, JSON.replace("Gizmo", "x".repeat(1 << 20))));

    assertThat(read("{\"kind\": \"List\", \"items\": [" + items + "]}")).hasSize(4);
    assertThat(read("kind: List\nitems: [" + items + "]")).hasSize(4);
  }

  @Test
  void theInputsOfOneReaderShareThePluginsLimits() {
    ManifestReader reader = new ManifestReader();

    assertThat(reader.next("a.json", JSON.repeat(5_000).getBytes(UTF_8))).hasSize(5_000);
    assertThatThrownBy(() -> reader.next("b.json", JSON.getBytes(UTF_8)))
        .hasMessageContainingAll("b.json: line 1", "limit of 5000");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("faults")
  void aFaultNamesItsPlaceAndNeverQuotesTheInput(String message, String text) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(FleetstreamException.class)
        .hasMessageStartingWith("in.yaml: line ")
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  @Test
  void textInAnotherEncodingIsRefusedRatherThanGarbled() {
    assertThatThrownBy(() -> ManifestReader.read("in.yaml", (HEAD + "a: é").getBytes(ISO_8859_1)))
        .hasMessage("in.yaml: it is not UTF-8 text");
  }

  @Test
  void whatIsWrittenReadsBackTheSame() {
    List<String> pieces =
        List.of(
            "y", "0o1", "1", "_", "e", ".", "~", "<<", "=", " ", "\n", "\n", "\t", "\r", "#", ": ",
            "-", "---", "'", "\"", "é", "😀", "\u0085", "\u2028", "\uFEFF", "\0", "\u007f", "word");
    Random random = new Random(1);
    for (int round = 0; round < 3_000; round++) {
      StringBuilder text = new StringBuilder();
      random.ints(random.nextInt(5), 0, pieces.size()).forEach(i -> text.append(pieces.get(i)));
      ObjectNode object = read(HEAD + "rest: [1, 1.5e-9, 1e30, true, null, [], {}]").get(0);
      object.putObject("spec").put(text.toString(), text.toString());

      assertThat(read(ManifestWriter.write(List.of(object, object))))
          .containsExactly(object, object);
    }
  }

  private static List<ObjectNode> read(String text) {
    return ManifestReader.read("in.yaml", text.getBytes(UTF_8));
  }
}
