package dev.fleetstream.schemas.json;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.FieldChange;
import java.util.List;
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
