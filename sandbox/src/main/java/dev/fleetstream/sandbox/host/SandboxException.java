package dev.fleetstream.sandbox.host;

import java.nio.file.FileSystemException;
import java.util.Locale;

/** A foreseeable fault. The message is complete, and is shown to users with no stack trace. */
public final class SandboxException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public SandboxException(String message) {
    super(message);
  }

  public SandboxException(String message, Throwable cause) {
    super(message, cause);
  }

  public static SandboxException because(String what, Throwable cause) {
    return new SandboxException(what + ": " + describe(cause), cause);
  }

  public static SandboxException interrupted(String during, InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new SandboxException("interrupted while " + during, cause);
  }

  // The JDK's file and network exceptions often say what went wrong only through their class.
  private static String describe(Throwable fault) {
    String kind =
        fault
            .getClass()
            .getSimpleName()
            .replaceAll("Exception$", "")
            .replaceAll("(?<=[a-z])(?=[A-Z])", " ")
            .toLowerCase(Locale.ROOT);
    String message = fault.getMessage();
    if (message == null) {
      return kind + " failed";
    }
    return fault instanceof FileSystemException file && file.getReason() == null
        ? message + " (" + kind + ")"
        : message;
  }
}
