package dev.fleetstream.cli.shell;

import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/**
 * Gives messages to the JDK's file exceptions, several of which state the reason only by their
 * class.
 */
public final class FileErrors {
  private FileErrors() {}

  /** Gives "cannot read a.yaml: no such file or folder" for the action "read a.yaml". */
  public static FleetstreamException cannot(String action, IOException cause) {
    String reason = cause.getMessage();
    if (cause instanceof NoSuchFileException) {
      reason = "no such file or folder";
    } else if (cause instanceof AccessDeniedException) {
      reason = "permission denied";
    } else if (cause instanceof FileAlreadyExistsException) {
      reason = "a file is in the way";
    } else if (cause instanceof CharacterCodingException) {
      reason = "it is not UTF-8 text. Save it as UTF-8";
    }
    return new FleetstreamException("cannot " + action + ": " + reason, cause);
  }
}
