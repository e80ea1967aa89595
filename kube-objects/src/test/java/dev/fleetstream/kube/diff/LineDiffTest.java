package dev.fleetstream.kube.diff;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class LineDiffTest {
  @Test
  void aMovedLineIsOneRemovalAndOneAddition() {
    LineDiff diff = LineDiff.between(List.of("a", "b", "c", "d"), List.of("b", "c", "d", "a"));

    assertThat(diff.removed().stream()).containsExactly(0);
    assertThat(diff.added().stream()).containsExactly(3);
  }

  @Test
  void theLinesThatAreLeftAreTheSameInBothTexts() {
    Random random = new Random(1);
    for (int i = 0; i < 2_000; i++) {
      List<String> before = lines(random, random.nextInt(12));
      List<String> after = lines(random, random.nextInt(12));

      LineDiff diff = LineDiff.between(before, after);

      assertThat(without(before, diff.removed())).isEqualTo(without(after, diff.added()));
    }
  }

  @Test
  void manyEditedLinesOfALongTextAreFoundExactly() {
    List<String> before = IntStream.range(0, 50_000).mapToObj(i -> "key" + i).toList();
    List<String> after = before.stream().map(line -> line.replaceAll("0$", "x")).toList();

    assertThat(LineDiff.between(before, after).added().cardinality()).isEqualTo(5_000);
  }

  @Test
  @Timeout(10)
  void aCostlyDiffCoversAllFromTheFirstDifferenceToTheLast() {
    List<String> before = IntStream.range(0, 100_000).mapToObj(i -> "key" + i).toList();
    List<String> after = new ArrayList<>(before);
    Collections.reverse(after.subList(10, 99_990));

    LineDiff diff = LineDiff.between(before, after);

    assertThat(diff.removed().nextSetBit(0)).isEqualTo(10);
    assertThat(diff.removed().cardinality()).isEqualTo(99_980);
    assertThat(diff.added()).isEqualTo(diff.removed());
  }

  private static List<String> lines(Random random, int count) {
    return random.ints(count, 0, 5).mapToObj(Integer::toString).toList();
  }

  private static List<String> without(List<String> lines, BitSet indexes) {
    return IntStream.range(0, lines.size())
        .filter(i -> !indexes.get(i))
        .mapToObj(lines::get)
        .toList();
  }
}
