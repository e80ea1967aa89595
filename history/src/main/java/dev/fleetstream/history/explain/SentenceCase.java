package dev.fleetstream.history.explain;

/** Makes a sentence of a note's phrase: a capital letter and a full stop. */
final class SentenceCase {
  private SentenceCase() {}

  static String of(String phrase) {
    if (phrase.isEmpty()) {
      return phrase;
    }
    // A name or a path that starts a phrase keeps its spelling.
    boolean word =
        phrase.matches("(?s)(the|an?|it|its|no|only|this|cannot|would|what|revision|hook)[ :].*");
    return (word ? Character.toUpperCase(phrase.charAt(0)) + phrase.substring(1) : phrase)
        + (phrase.endsWith(".") ? "" : ".");
  }
}
