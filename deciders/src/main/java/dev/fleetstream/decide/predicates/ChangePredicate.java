package dev.fleetstream.decide.predicates;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Predicate;

/** A test on a change, with a name by which a decision can cite it. */
public record ChangePredicate<T>(String name, Predicate<T> test) {
  public boolean passes(T change) {
    return test.test(change);
  }

  public static <T> ChangePredicate<T> anyOf(List<ChangePredicate<T>> parts) {
    return new ChangePredicate<>(
        parts.stream().map(ChangePredicate::name).collect(joining(" or ")),
        change -> parts.stream().anyMatch(part -> part.passes(change)));
  }
}
