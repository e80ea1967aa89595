package dev.fleetstream.schemas;

import dev.fleetstream.avro.Result;

/** Classifies how a command ended. */
public final class Results {
  private Results() {}

  /** Whether the object was created, changed or deleted. */
  public static boolean isWrite(Result result) {
    return result == Result.Created || result == Result.Configured || result == Result.Deleted;
  }
}
