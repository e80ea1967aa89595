package dev.fleetstream.cli.status;

/** The states that can be waited for. */
public enum AwaitedState {
  Applied,
  Healthy;

  boolean isMetBy(String state) {
    return state.equals(name()) || state.equals(Healthy.name());
  }
}
