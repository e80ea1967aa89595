package dev.fleetstream.decide.reconcile.state.tables;

import java.util.Locale;

/** The kinds of write that a pause holds back, the most severe first. */
public enum WithheldWrite {
  DELETE("to delete"),
  CHANGE("to change"),
  CREATE("to create"),
  ADOPT("to adopt unchanged"),
  RELEASE("to let go of");

  public final String words;

  WithheldWrite(String words) {
    this.words = words;
  }

  public ObjectCondition condition() {
    return ObjectCondition.ofClaim("would-" + name().toLowerCase(Locale.ROOT));
  }
}
