package dev.fleetstream.decide.core;

/** What a timer is for. Each decider has an enum of them. */
public interface TimerType {
  /** Stores hold it, and timers that are due together fire in its order. */
  String key();
}
