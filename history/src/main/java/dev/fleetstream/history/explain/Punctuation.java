package dev.fleetstream.history.explain;

/** Notes are phrases. Users read sentences. */
final class Punctuation {
  private Punctuation() {}

  static String of(String words) {
    if (words.isEmpty()) {
      return words;
    }
    // A name or a path that starts a phrase keeps its spelling.
    boolean word =
        words.matches("(?s)(the|an?|it|its|no|only|this|cannot|would|what|revision|hook)[ :].*");
    return (word ? Character.toUpperCase(words.charAt(0)) + words.substring(1) : words)
        + (words.endsWith(".") ? "" : ".");
  }
}
