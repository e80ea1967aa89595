package dev.fleetstream.decide;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The versions of a spec by which the deciding functions may still be going, the latest last. */
final class Versions<T> {
  private final List<T> versions = new ArrayList<>();

  Versions(T first) {
    versions.add(first);
  }

  void add(T version) {
    versions.add(version);
  }

  T oldest() {
    return versions.get(0);
  }

  T latest() {
    return versions.get(versions.size() - 1);
  }

  boolean any(Predicate<T> test) {
    return versions.stream().anyMatch(test);
  }

  /** They have taken in every change, so an earlier version excuses nothing any more. */
  void caughtUp() {
    versions.subList(0, versions.size() - 1).clear();
  }
}
