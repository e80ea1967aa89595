package dev.fleetstream.schemas;

/** The sizes beyond which input is refused. */
public final class Limits {
  /** What an API server accepts in one request. */
  public static final int OBJECT_BYTES = 3 << 20;

  public static final int PLUGIN_OBJECTS = 5_000;

  /** After decompression, and again after rendering. */
  public static final int PLUGIN_BYTES = 32 << 20;

  public static final int NESTING = 200;
  public static final int EXPRESSION_ITERATIONS = 100_000;

  private Limits() {}
}
