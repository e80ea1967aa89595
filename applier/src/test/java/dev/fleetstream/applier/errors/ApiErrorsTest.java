package dev.fleetstream.applier.errors;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.avro.FailureKind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The answers that a healthy server with no webhook backend cannot be made to give. */
class ApiErrorsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          429 | Too many requests, please try again later.                   | Transient
          500 | etcdserver: request timed out                                | Transient
          503 | service unavailable                                          | Transient
          504 | Timeout: request did not complete within requested timeout   | Transient
          403 | pods "a" is forbidden: exceeded quota: small                 | Transient
          415 | the body of the request was in an unknown format             | Permanent
          403 | admission webhook "a.example.com" denied the request: no     | Permanent
          500 | admission webhook "a.example.com" denied the request: no     | Permanent
          401 | admission webhook "a.example.com" denied the request: no     | Permanent
          403 | pods "a" is forbidden: violates PodSecurity "baseline:v1.34" | Permanent
          """)
  void sortsAnAnswerByWhetherTryingAgainMayHelp(int status, String message, FailureKind kind) {
    assertThat(ApiErrors.kind(answer(status, message))).isEqualTo(kind);
  }

  @Test
  void aWebhooksOwnStatusSaysNothingAboutTheObject() {
    String denial = "admission webhook \"a.example.com\" denied the request: no";

    assertThat(ApiErrors.isMissing(answer(404, denial))).isFalse();
    assertThat(ApiErrors.isConflict(answer(409, denial))).isFalse();
    assertThat(ApiErrors.isFailedOperation(answer(422, denial))).isFalse();
  }

  @Test
  void theReasonAfterALongValueSurvives() {
    StatusException refusal =
        answer(422, "spec.template: Invalid value: " + "x".repeat(5_000) + ": field is immutable");

    assertThat(ApiErrors.describe(refusal, words -> words).getMessage())
        .startsWith("spec.template")
        .endsWith("field is immutable");
  }

  @Test
  void aLongMessageIsScrubbedBeforeItIsCut() {
    String secret = "canary".repeat(500);
    StatusException echo = answer(422, "bad: " + secret + "x".repeat(5_000));

    String message = ApiErrors.describe(echo, words -> words.replace(secret, "?")).getMessage();

    assertThat(message).startsWith("bad: ?x").contains("x…x").hasSize(1_001);
  }

  private static StatusException answer(int status, String message) {
    return new StatusException(status, "", message, List.of());
  }
}
