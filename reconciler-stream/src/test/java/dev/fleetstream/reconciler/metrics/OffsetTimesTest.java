package dev.fleetstream.reconciler.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class OffsetTimesTest {
  private final OffsetTimes times = new OffsetTimes();

  @Test
  void aRecordBeforeTheFirstHasNoTime() {
    times.add(7, 1_000);

    assertThat(times.at(6)).isEmpty();
    assertThat(times.at(7)).contains(1_000L);
  }

  @Test
  void aLongLogTakesLittleRoomAndEveryAgeIsWithinTwoPercent() {
    Random random = new Random(1);
    long[] written = new long[200_000];
    long now = 0;
    for (int offset = 0; offset < written.length; offset++) {
      now += random.nextInt(random.nextInt(500) == 0 ? 3_600_000 : 20);
      written[offset] = now;
      times.add(offset, now);
    }

    assertThat(times.size()).isLessThan(5_000);
    for (int offset = 0; offset < written.length; offset += 7) {
      long age = now - written[offset];
      assertThat(now - times.at(offset).orElseThrow()).isBetween(age, age + age / 50);
    }
  }
}
