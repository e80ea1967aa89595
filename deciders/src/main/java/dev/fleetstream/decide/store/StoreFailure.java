package dev.fleetstream.decide.store;

/** The store itself failed. Unlike a fault in deciding, this is no reason to set a record aside. */
public final class StoreFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  StoreFailure(String key, Exception cause) {
    super("cannot read " + key + " from the state store: " + cause.getMessage(), cause);
  }
}
