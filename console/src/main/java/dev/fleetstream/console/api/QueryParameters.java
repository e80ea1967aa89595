package dev.fleetstream.console.api;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Result;
import dev.fleetstream.history.audit.AuditCursor;
import dev.fleetstream.history.query.ObjectName;
import dev.fleetstream.history.query.Scope;
import dev.fleetstream.history.timeline.TimelineCursor;
import dev.fleetstream.schemas.FleetstreamException;
import io.javalin.http.BadRequestResponse;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request's query. A misspelt filter is refused, as ignoring it would widen the answer. */
final class QueryParameters {
  private final Map<String, List<String>> given;

  QueryParameters(Map<String, List<String>> given, List<String> known) {
    this.given = given;
    check(given, known);
  }

  static void requireNone(Map<String, List<String>> given) {
    check(given, List.of());
  }

  private static void check(Map<String, List<String>> given, List<String> known) {
    given.forEach(
        (name, values) -> {
          if (!known.contains(name)) {
            throw new BadRequestResponse(
                "unknown parameter \"%s\". Use %s."
                    .formatted(name, known.isEmpty() ? "none" : String.join(", ", known)));
          }
          if (values.size() != 1 || values.get(0).isEmpty()) {
            throw new BadRequestResponse(name + " needs exactly one value");
          }
        });
  }

  Scope scope() {
    return new Scope(text("cluster").orElse(null), text("plugin").orElse(null));
  }

  boolean flag(String name) {
    return read(name, "true or false", Map.of("true", true, "false", false)::get).orElse(false);
  }

  @Nullable Instant time(String name) {
    return read(
            name,
            "a time in RFC 3339, such as 2025-01-31T08:00:00Z",
            text -> Instant.ofEpochMilli(OffsetDateTime.parse(text).toInstant().toEpochMilli()))
        .orElse(null);
  }

  AuditCursor cursor(String name) {
    return read(name, "the \"cursor\" field of an audit record", AuditCursor::parse)
        .orElse(AuditCursor.START);
  }

  /** The parameters "object" and "namespace". */
  @Nullable ObjectName object() {
    String namespace = text("namespace").orElse(null);
    if (namespace != null && text("object").isEmpty()) {
      throw new BadRequestResponse("namespace needs object");
    }
    return read("object", "KIND/NAME", text -> ObjectName.parse(text, namespace).orElse(null))
        .orElse(null);
  }

  @Nullable TimelineCursor timelineCursor(String name) {
    return read(
            name,
            "the \"cursor\" field of an entry",
            text -> TimelineCursor.parse(text).orElse(null))
        .orElse(null);
  }

  int offset(String name) {
    return read(
            name,
            "a number from 0",
            text -> Optional.of(Integer.valueOf(text)).filter(n -> n >= 0).orElse(null))
        .orElse(0);
  }

  int count(String name, int standard, int most) {
    return read(
            name,
            "a number from 1 to " + most,
            text ->
                Optional.of(Integer.valueOf(text)).filter(n -> n >= 1 && n <= most).orElse(null))
        .orElse(standard);
  }

  @Nullable String outcome(String name) {
    List<String> known =
        Stream.<Enum<?>>concat(
                Stream.of(Result.values()),
                Stream.of(Action.DriftDetected, Action.Approve, Action.Rollback))
            .map(Enum::name)
            .toList();
    return read(name, "one of " + known, text -> known.contains(text) ? text : null).orElse(null);
  }

  String required(String name) {
    return text(name).orElseThrow(() -> new BadRequestResponse(name + " is required"));
  }

  Optional<String> text(String name) {
    return Optional.ofNullable(given.get(name)).map(values -> values.get(0));
  }

  private <T> Optional<T> read(String name, String expected, Function<String, @Nullable T> parser) {
    BadRequestResponse refusal = new BadRequestResponse(name + " must be " + expected);
    try {
      return text(name)
          .map(text -> Optional.ofNullable(parser.apply(text)).orElseThrow(() -> refusal));
    } catch (DateTimeException
        | ArithmeticException
        | NumberFormatException
        | FleetstreamException e) {
      throw refusal;
    }
  }
}
