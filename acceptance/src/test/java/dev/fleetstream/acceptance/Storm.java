package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/**
 * Deals out faults in rounds. A round starts in the middle of a rollout, and its faults overlap.
 * The next waits until a write gets through again, but not for the fleet to converge.
 */
final class Storm {
  private static final int MOST_AT_ONCE = 5;
  private static final List<Fault> KINDS =
      Stream.of(Fault.values())
          .filter(Fault::repeats)
          .filter(fault -> fault.toString().matches(System.getProperty("faults.kinds", ".*")))
          .toList();

  private final Testbed bed;
  private final Churn churn;
  private final Saboteur saboteur;
  private final Random random;
  private final Map<Fault, Integer> counts = new EnumMap<>(Fault.class);

  Storm(Testbed bed, Churn churn, long seed) {
    this.bed = bed;
    this.churn = churn;
    this.saboteur = new Saboteur(bed, churn);
    this.random = new Random(seed);
  }

  /** Returns how many there were of each kind. */
  Map<Fault, Integer> blow(int faults) throws InterruptedException, ExecutionException {
    Deque<Fault> deck = deck(faults);
    while (!deck.isEmpty()) {
      List<Saboteur.Blow> round = nextRound(deck);
      bed.awaitWriteOf(churn.rewriteAny());
      System.out.printf("%s %d faults to go%n", Instant.now(), deck.size() + round.size());
      List<Testbed.Task> tasks = new ArrayList<>();
      for (Saboteur.Blow blow : round) {
        Duration delay =
            Duration.ofMillis(random.nextInt(tasks.isEmpty() || random.nextBoolean() ? 50 : 3_000));
        tasks.add(
            () -> {
              Testbed.pause(delay);
              System.out.printf("%s   %s: %s%n", Instant.now(), blow.fault(), blow.target());
              blow.task().run();
              System.out.printf("%s   over for %s%n", Instant.now(), blow.target());
            });
        counts.merge(blow.fault(), 1, Integer::sum);
      }
      bed.together(tasks);
      bed.assertAllAlive();
    }
    return counts;
  }

  /** It has each kind once before any comes again. */
  private Deque<Fault> deck(int size) {
    assertThat(KINDS).as("the faults that faults.kinds matches").isNotEmpty();
    List<Fault> deck = new ArrayList<>();
    while (deck.size() < size) {
      List<Fault> kinds = new ArrayList<>(KINDS);
      Collections.shuffle(kinds, random);
      deck.addAll(kinds);
    }
    if (Brokers.COUNT >= 3 && size > 0) {
      // Late, as from then on any restart of a broker is an outage.
      deck.set(size * 3 / 4, Fault.LOSE_BROKER);
    }
    return new ArrayDeque<>(deck.subList(0, size));
  }

  /** A fault whose target is taken stays for the next round. */
  private List<Saboteur.Blow> nextRound(Deque<Fault> deck) {
    List<Saboteur.Blow> round = new ArrayList<>();
    Set<String> targets = new HashSet<>();
    for (Iterator<Fault> next = deck.iterator(); next.hasNext() && round.size() < MOST_AT_ONCE; ) {
      Saboteur.Blow blow = saboteur.aim(next.next(), random);
      if (targets.add(blow.target())) {
        round.add(blow);
        next.remove();
      }
    }
    return round;
  }
}
