package dev.fleetstream.decide.reconcile;

import java.util.Locale;

/** The kinds of write that a pause holds back, the gravest first. */
enum Withheld {
  DELETE("to delete"),
  CHANGE("to change"),
  CREATE("to create"),
  ADOPT("to adopt unchanged"),
  RELEASE("to let go of");

  final String words;

  Withheld(String words) {
    this.words = words;
  }

  Slot slot() {
    return new Slot("would-" + name().toLowerCase(Locale.ROOT));
  }
}
