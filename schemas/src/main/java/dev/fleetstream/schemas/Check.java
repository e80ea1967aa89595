package dev.fleetstream.schemas;

import org.jspecify.annotations.Nullable;

/** One finding about an installation. All but those that pass have a remedy. */
public record Check(Result result, String subject, String detail, @Nullable String remedy) {
  /** A warning is something that may be meant, or may pass by itself. */
  public enum Result {
    Passed,
    Warning,
    Failed
  }

  public static Check passed(String subject, String detail) {
    return new Check(Result.Passed, subject, detail, null);
  }

  public static Check warning(String subject, String detail, String remedy) {
    return new Check(Result.Warning, subject, detail, remedy);
  }

  public static Check failed(String subject, String detail, String remedy) {
    return new Check(Result.Failed, subject, detail, remedy);
  }
}
