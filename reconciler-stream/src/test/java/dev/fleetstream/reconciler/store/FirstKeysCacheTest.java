package dev.fleetstream.reconciler.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.decide.store.MemoryStore;
import dev.fleetstream.decide.store.Store;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FirstKeysCacheTest {
  private static final List<String> PREFIXES = List.of("a/", "a/x/", "a/x/q/", "a/y/", "b/x/");

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void itAnswersAsTheStoreBehindItDoes(int seed) {
    Random random = new Random(seed);
    Store plain = new MemoryStore();
    Store known = new FirstKeysCache(plain, seed, 4);

    for (int step = 0; step < 20_000; step++) {
      String prefix = PREFIXES.get(random.nextInt(PREFIXES.size()));
      String key = prefix + random.nextInt(20);
      boolean filling = step / 500 % 2 == 0;
      if (random.nextInt(10) < (filling ? 8 : 1)) {
        known.put(key, new byte[] {(byte) step});
      } else {
        known.delete(key);
      }

      String other = prefix + random.nextInt(20);
      String after = random.nextBoolean() ? prefix : other;
      int limit = random.nextBoolean() ? random.nextInt(6) : Integer.MAX_VALUE;
      assertThat(known.get(other)).isEqualTo(plain.get(other));
      assertThat(known.keys(prefix, after, limit)).isEqualTo(plain.keys(prefix, after, limit));
    }
  }

  @Test
  void anEmptyTableIsAskedNoMore() {
    Store plain = new MemoryStore();
    Store known = new FirstKeysCache(plain, 10, 4);
    assertThat(known.get("a/x/1")).isNull();

    plain.put("a/x/2", new byte[0]);

    assertThat(known.get("a/x/2")).isNull();
    assertThat(known.keys("a/x/", "a/x/", 9)).isEmpty();
  }

  @Test
  void keysSortAsTheirBytesDo() {
    List<String> keys = List.of("😁", "a", "ab", "", "～", "😀", "é", "😀a");

    assertThat(keys.stream().sorted(FirstKeysCache::compare))
        .isSortedAccordingTo(
            (one, other) -> Arrays.compareUnsigned(one.getBytes(UTF_8), other.getBytes(UTF_8)));
  }
}
