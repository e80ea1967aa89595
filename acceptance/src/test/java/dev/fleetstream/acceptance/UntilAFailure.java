package dev.fleetstream.acceptance;

import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestWatcher;

/** For tests that build on one another: after a failure, the others would only bury its cause. */
final class UntilAFailure implements ExecutionCondition, TestWatcher {
  private boolean failed;

  @Override
  public void testFailed(ExtensionContext context, Throwable cause) {
    failed = true;
  }

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    return failed
        ? ConditionEvaluationResult.disabled("an earlier test failed")
        : ConditionEvaluationResult.enabled("none has failed");
  }
}
