package dev.fleetstream.schemas.resource;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Kubernetes' label selector. An empty one matches everything. */
public record LabelSelector(
    @JsonPropertyDescription("Labels that must all be present with these values.")
        @Nullable Map<String, String> matchLabels,
    @Size(max = 64) @JsonPropertyDescription("Requirements that must all hold.")
        @Nullable List<Requirement> matchExpressions) {

  /** How a requirement relates a key to its values. */
  public enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist
  }

  /** One term of a selector. */
  @ValidationRule(
      value = "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
      message = "In and NotIn need values; Exists and DoesNotExist take none")
  public record Requirement(
      @Required @Size(min = 1) @JsonPropertyDescription("The label's key.") String key,
      @Required @JsonPropertyDescription("In, NotIn, Exists or DoesNotExist.") Operator operator,
      @JsonPropertyDescription("The values for In and NotIn.") @Nullable List<String> values) {

    boolean holds(Map<String, String> labels) {
      String value = labels.get(key);
      boolean listed = value != null && values != null && values.contains(value);
      return switch (operator) {
        case In -> listed;
        case NotIn -> !listed;
        case Exists -> value != null;
        case DoesNotExist -> value == null;
      };
    }

    /** In the syntax of kubectl's selectors. */
    String asText() {
      String list = values == null ? "" : String.join(",", values);
      return switch (operator) {
        case In -> key + " in (" + list + ")";
        case NotIn -> key + " notin (" + list + ")";
        case Exists -> key;
        case DoesNotExist -> "!" + key;
      };
    }
  }

  public boolean matches(Map<String, String> labels) {
    return unmetTerm(labels).isEmpty();
  }

  /** In the syntax of kubectl's selectors; empty if it matches everything. */
  public String asText() {
    return Stream.concat(
            new TreeMap<>(requireNonNullElse(matchLabels, Map.<String, String>of()))
                .entrySet().stream().map(term -> term.getKey() + "=" + term.getValue()),
            requireNonNullElse(matchExpressions, List.<Requirement>of()).stream()
                .map(Requirement::asText))
        .collect(joining(","));
  }

  /** The first term that these labels do not satisfy, such as "env=prod". */
  public Optional<String> unmetTerm(Map<String, String> labels) {
    Stream<String> pairs =
        new TreeMap<>(requireNonNullElse(matchLabels, Map.<String, String>of()))
            .entrySet().stream()
                .filter(term -> !term.getValue().equals(labels.get(term.getKey())))
                .map(term -> term.getKey() + "=" + term.getValue());
    Stream<String> requirements =
        requireNonNullElse(matchExpressions, List.<Requirement>of()).stream()
            .filter(term -> !term.holds(labels))
            .map(Requirement::asText);
    return Stream.concat(pairs, requirements).findFirst();
  }
}
