package dev.fleetstream.decide.predicates;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** A test on a change, with a name by which a decision can cite it. */
public record ChangePredicate(String name, Predicate<Change> test) {
  public boolean passes(Change change) {
    return test.test(change);
  }

  public static ChangePredicate anyOf(ChangePredicate... parts) {
    List<ChangePredicate> all = List.of(parts);
    return new ChangePredicate(
        all.stream().map(ChangePredicate::name).collect(joining(" or ")),
        change -> all.stream().anyMatch(part -> part.passes(change)));
  }

  /** Passes when this aspect of the object differs, and whenever the object comes or goes. */
  public static ChangePredicate differenceIn(String name, Function<JsonNode, Object> aspect) {
    return new ChangePredicate(
        name,
        change -> {
          JsonNode before = change.before();
          JsonNode after = change.after();
          if (before == null || after == null) {
            return before != null || after != null;
          }
          return !aspect.apply(before).equals(aspect.apply(after));
        });
  }
}
