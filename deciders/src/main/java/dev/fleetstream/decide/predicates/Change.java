package dev.fleetstream.decide.predicates;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Two successive versions of an object. Null stands for one that does not exist. */
public record Change(@Nullable JsonNode before, @Nullable JsonNode after) {
  /** True also if the object has come or gone. */
  public boolean differsIn(Function<JsonNode, Object> aspect) {
    if (before == null || after == null) {
      return before != null || after != null;
    }
    return !aspect.apply(before).equals(aspect.apply(after));
  }
}
