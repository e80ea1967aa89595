package dev.fleetstream.access.api;

import com.google.common.collect.Comparators;
import dev.fleetstream.schemas.json.Json;
import io.netty.handler.codec.DateFormatter;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** The server answered with a Status. Its words may repeat a part of the request. */
public final class StatusException extends ApiException {
  private static final long serialVersionUID = 1L;
  private static final int PLAIN_TEXT_CHARS = 300;
  private static final Duration LONGEST_RETRY_AFTER = Duration.ofMinutes(5);

  /** One of the reasons behind a Status, such as an invalid field or a conflict. */
  public record Cause(String reason, String field, String message) {}

  private final int code;
  private final String reason;
  private final List<Cause> causes;
  private final Duration retryAfter;

  public StatusException(int code, String reason, String message, List<Cause> causes) {
    this(code, reason, message, causes, Duration.ZERO);
  }

  private StatusException(
      int code, String reason, String message, List<Cause> causes, Duration retryAfter) {
    super(message, null);
    this.retryAfter =
        Comparators.max(Duration.ZERO, Comparators.min(retryAfter, LONGEST_RETRY_AFTER));
    this.code = code;
    this.reason = reason;
    this.causes = List.copyOf(causes);
  }

  public static StatusException of(int code, JsonNode status) {
    String message = Json.text(status, "/message");
    return new StatusException(
        code,
        Json.text(status, "/reason"),
        message.isEmpty() ? "HTTP " + code : message,
        status
            .at("/details/causes")
            .valueStream()
            .map(
                cause ->
                    new Cause(
                        Json.text(cause, "/reason"),
                        Json.text(cause, "/field"),
                        Json.text(cause, "/message")))
            .toList(),
        Duration.ofSeconds(status.at("/details/retryAfterSeconds").asInt(0)));
  }

  /** From an HTTP answer. The header is empty if there was none. */
  public static StatusException of(int code, String retryAfterHeader, String body) {
    StatusException status = of(code, body);
    return status.retryingAfter(
        Comparators.max(status.retryAfter, delay(retryAfterHeader.strip())));
  }

  /** The header has seconds or a date. */
  private static Duration delay(String retryAfter) {
    if (retryAfter.matches("[0-9]{1,9}")) {
      return Duration.ofSeconds(Long.parseLong(retryAfter));
    }
    Date date = DateFormatter.parseHttpDate(retryAfter);
    return date == null ? Duration.ZERO : Duration.between(Instant.now(), date.toInstant());
  }

  public StatusException retryingAfter(Duration delay) {
    return new StatusException(code, reason, String.valueOf(getMessage()), causes, delay);
  }

  /** How long the server has asked to be left alone, if a failure is its answer; else zero. */
  public static Duration retryAfter(Throwable failure) {
    return Futures.cause(failure) instanceof StatusException status
        ? status.retryAfter
        : Duration.ZERO;
  }

  /** A path that is not served, and a proxy on the way, answer in plain text. */
  private static StatusException of(int code, String body) {
    try {
      return of(code, Json.parse(body));
    } catch (JacksonException notJson) {
      String text = body.substring(0, Math.min(body.length(), PLAIN_TEXT_CHARS)).strip();
      return new StatusException(code, "", "HTTP " + code + ": " + text, List.of());
    }
  }

  /** Whether a failure, as a future reports it, is an answer with this HTTP status. */
  public static boolean hasCode(Throwable failure, int code) {
    return Futures.cause(failure) instanceof StatusException status && status.code == code;
  }

  /** The HTTP status. */
  public int code() {
    return code;
  }

  /** Such as "NotFound" or "Conflict"; empty if the server gave none. */
  public String reason() {
    return reason;
  }

  public List<Cause> causes() {
    return causes;
  }
}
