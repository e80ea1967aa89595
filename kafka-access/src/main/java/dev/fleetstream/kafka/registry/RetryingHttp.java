package dev.fleetstream.kafka.registry;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLHandshakeException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Sends requests that may be repeated, to a server that may be busy or starting. It follows no
 * redirect.
 */
final class RetryingHttp {
  private static final Logger LOG = LoggerFactory.getLogger(RetryingHttp.class);
  private static final Duration ONE_ATTEMPT = Duration.ofSeconds(15);
  private static final Duration ALL_ATTEMPTS = Duration.ofSeconds(30);
  private static final long FIRST_PAUSE_MILLIS = 100;
  private static final long LONGEST_PAUSE_MILLIS = 4_000;

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(ONE_ATTEMPT)
          .build();

  /**
   * Returns the last answer.
   *
   * @param unreachable makes the message from the reason why there is none
   */
  HttpResponse<String> send(HttpRequest.Builder builder, UnaryOperator<String> unreachable) {
    HttpRequest request = builder.timeout(ONE_ATTEMPT).build();
    long deadline = System.nanoTime() + ALL_ATTEMPTS.toNanos();
    try {
      for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
        long wait = pause;
        try {
          HttpResponse<String> answer = http.send(request, HttpResponse.BodyHandlers.ofString());
          wait = Math.max(pause, retryAfterMillis(answer));
          if ((answer.statusCode() != 429 && answer.statusCode() < 500) || !fits(wait, deadline)) {
            return answer;
          }
        } catch (IOException e) {
          String message = unreachable.apply(requireNonNullElse(e.getMessage(), "no connection"));
          if (e instanceof SSLHandshakeException || !fits(wait, deadline)) {
            throw new FleetstreamException(message);
          }
          if (pause == FIRST_PAUSE_MILLIS) {
            LOG.warn("{} Trying again for {} s.", message, ALL_ATTEMPTS.toSeconds());
          }
        }
        Thread.sleep(wait);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FleetstreamException("interrupted while asking the schema registry", e);
    }
  }

  /** An empty object if the body is not JSON. */
  static JsonNode json(HttpResponse<String> answer) {
    try {
      return Json.parse(answer.body());
    } catch (JacksonException e) {
      return Json.object();
    }
  }

  private static boolean fits(long waitMillis, long deadline) {
    return Duration.ofMillis(waitMillis).toNanos() < deadline - System.nanoTime();
  }

  private static long retryAfterMillis(HttpResponse<String> answer) {
    return answer
            .headers()
            .firstValue("Retry-After")
            .filter(it -> it.matches("\\d{1,6}"))
            .map(Long::parseLong)
            .orElse(0L)
        * 1_000;
  }
}
