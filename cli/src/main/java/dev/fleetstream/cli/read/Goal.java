package dev.fleetstream.cli.read;

/** The states that can be waited for. */
public enum Goal {
  Applied,
  Healthy;

  boolean isMetBy(String state) {
    return state.equals(name()) || state.equals(Healthy.name());
  }
}
