package dev.fleetstream.cli.replay;

import dev.fleetstream.cli.options.Names;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.TypeConversionException;
import tools.jackson.databind.JsonNode;

/** Checks what a resource has beside its spec, for which the server has rules of its own. */
final class EnvelopeValidator {
  private static final List<String> TOP =
      List.of("apiVersion", "kind", "metadata", "spec", "status");
  private static final List<String> METADATA =
      List.of(
          "name",
          "labels",
          "annotations",
          "finalizers",
          "ownerReferences",
          "namespace",
          "generateName",
          "uid",
          "resourceVersion",
          "generation",
          "creationTimestamp",
          "deletionTimestamp",
          "deletionGracePeriodSeconds",
          "managedFields",
          "selfLink");

  private EnvelopeValidator() {}

  /** One message for each violation, starting with its field. */
  static Stream<String> violations(JsonNode resource, JsonNode schema) {
    return Stream.of(
            unknownFields("", resource, TOP),
            unknownFields("metadata.", resource.path("metadata"), METADATA),
            unknownFields(
                "status.",
                resource.path("status"),
                schema.at("/properties/status/properties").propertyNames()),
            invalidEntries(resource, "labels"),
            invalidEntries(resource, "annotations"))
        .flatMap(Function.identity());
  }

  private static Stream<String> unknownFields(
      String path, JsonNode object, Collection<String> known) {
    return object.propertyNames().stream()
        .filter(name -> !known.contains(name))
        .map(name -> path + name + " is unknown. Use " + String.join(", ", known));
  }

  private static Stream<String> invalidEntries(JsonNode resource, String field) {
    return resource
        .path("metadata")
        .path(field)
        .propertyStream()
        .flatMap(
            entry ->
                problem(field.equals("labels"), entry.getKey(), entry.getValue())
                    .map(why -> "metadata.%s.%s: %s".formatted(field, entry.getKey(), why)));
  }

  private static Stream<String> problem(boolean isLabel, String key, JsonNode value) {
    if (!value.isString() && !value.isNull()) {
      return Stream.of(value + " is not text. Put it in quotes");
    }
    try {
      // An annotation's key follows the same rule, in either case.
      new Names.LabelKey().convert(isLabel ? key : key.toLowerCase(Locale.ROOT));
      if (isLabel) {
        new Names.LabelValue().convert(value.asString(""));
      }
      return Stream.empty();
    } catch (TypeConversionException e) {
      return Stream.of(String.valueOf(e.getMessage()));
    }
  }
}
