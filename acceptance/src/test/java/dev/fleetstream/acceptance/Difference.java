package dev.fleetstream.acceptance;

import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A place where an object is not as expected.
 *
 * @param place a JSON pointer, which is empty if the whole object is missing on one side
 */
record Difference(String object, String place, JsonNode expected, JsonNode actual) {
  static Stream<Difference> between(String object, JsonNode expected, JsonNode actual) {
    Difference whole = new Difference(object, "", expected, actual);
    return expected.isMissingNode() != actual.isMissingNode() ? Stream.of(whole) : whole.narrow();
  }

  private Stream<Difference> narrow() {
    if (expected.equals(actual)) {
      return Stream.empty();
    }
    if (expected.isArray() && actual.isArray() && expected.size() == actual.size()) {
      return IntStream.range(0, expected.size())
          .mapToObj(i -> new Difference(object, place + "/" + i, expected.get(i), actual.get(i)))
          .flatMap(Difference::narrow);
    }
    Set<String> fields = new TreeSet<>(expected.propertyNames());
    fields.addAll(actual.propertyNames());
    if (fields.isEmpty()) {
      return Stream.of(this);
    }
    return fields.stream()
        .map(
            field ->
                new Difference(
                    object,
                    place + "/" + field.replace("~", "~0").replace("/", "~1"),
                    expected.path(field),
                    actual.path(field)))
        .flatMap(Difference::narrow);
  }

  @Override
  public String toString() {
    return "%s %s: expected %s, but is %s".formatted(object, place, show(expected), show(actual));
  }

  private String show(JsonNode value) {
    if (value.isMissingNode()) {
      return "absent";
    }
    return place.isEmpty() && value.isObject() ? "present" : value.toString();
  }
}
