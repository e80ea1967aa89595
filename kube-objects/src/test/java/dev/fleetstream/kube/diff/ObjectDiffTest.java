package dev.fleetstream.kube.diff;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ObjectDiffTest {
  private static List<FieldChange> diff(String before, String after) {
    return ObjectDiff.between(
        Json.parse(before.replace('\'', '"')), Json.parse(after.replace('\'', '"')));
  }

  @Test
  void bookkeepingAndStatusAreNoChanges() {
    assertThat(
            diff(
                "{'metadata': {'resourceVersion': '1'}, 'status': 1}",
                "{'metadata': {'resourceVersion': '2', 'labels': {'a/b': 'c'}}, 'status': 2}"))
        .containsExactly(new FieldChange("/metadata/labels/a~1b", null, "\"c\""));
  }

  @Test
  void anInsertedItemIsOneChange() {
    assertThat(diff("{'args': [1, 2, 3]}", "{'args': [1, 9, 2, 3]}"))
        .containsExactly(new FieldChange("/args/1", null, "9"));
  }

  @Test
  void aLongTextKeepsEachLineThatChangedOrSaysHowManyItLeavesOut() {
    String text =
        IntStream.rangeClosed(1, 900).mapToObj(i -> "key" + i + "=a\n").collect(joining());
    String edited = text.replace("key5=a\n", "key5=b\nnew\n").replace("key890=a\n", "");

    FieldChange few =
        ObjectDiff.between(Json.object().put("text", text), Json.object().put("text", edited))
            .get(0);
    FieldChange all =
        ObjectDiff.between(
                Json.object().put("text", text),
                Json.object().put("text", text.replace("=a", "=b")))
            .get(0);

    assertThat(Json.parse(few.getBefore()).asString()).isEqualTo("…\n5: key5=a\n890: key890=a\n…");
    assertThat(Json.parse(few.getAfter()).asString()).isEqualTo("…\n5: key5=b\n6: new\n…");
    assertThat(all.getAfter())
        .contains("1: key1=b")
        .containsPattern("and 7\\d\\d more lines")
        .hasSizeLessThan(2_300);
  }

  @Test
  void linesThatOnlyMovedAreAChange() {
    String text = "filler\n".repeat(500);

    FieldChange change =
        ObjectDiff.between(
                Json.object().put("text", text + "a\nb"), Json.object().put("text", text + "b\na"))
            .get(0);

    assertThat(change.getBefore()).contains("501: a");
    assertThat(change.getAfter()).contains("502: a");
  }

  @Test
  void aLongValueIsCutAroundItsFirstDifference() {
    String filler = "x".repeat(10_000);
    FieldChange change =
        diff(
                "{'text': '" + filler + "old" + filler + "'}",
                "{'text': '" + filler + "new" + filler + "'}")
            .get(0);

    assertThat(change.getBefore())
        .contains("old")
        .startsWith("…")
        .endsWith("…")
        .hasSizeLessThan(2_100);
    assertThat(change.getAfter()).contains("new");
  }
}
