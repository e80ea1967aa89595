package dev.fleetstream.history.fact;

import java.util.List;

/** What a chart read on a cluster for one render. */
public record HelmLookups(List<Read> reads) {
  /**
   * One call of lookup.
   *
   * @param fields of what it found, with digests for Secret values; of a list, only the names
   */
  public record Read(String path, int count, List<Difference> fields) {}

  public static String key(String release, int revision) {
    return release + "/" + revision;
  }
}
