package dev.fleetstream.sources.helm;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.chart.ChartArchive;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Refuses a Helm that is too old, which would itself complain only of an unknown flag. */
final class HelmVersions {
  private static final Pattern VERSION = Pattern.compile("v?(\\d{1,4})\\.(\\d{1,4})");

  /** Has --dry-run=server and --plain-http. */
  private static final int OLDEST_MINOR = 13;

  private static final int SKIPS_SCHEMAS_MINOR = 16;

  private final Map<Path, String> known = new ConcurrentHashMap<>();

  void requireSupported(Helm helm) {
    require(helm, OLDEST_MINOR, "Fleetstream");
  }

  void requireFitFor(Helm helm, ChartArchive archive) {
    requireSupported(helm);
    if (!archive.validatesOffline()) {
      require(
          helm,
          SKIPS_SCHEMAS_MINOR,
          "a chart whose values.schema.json refers to a schema on the web");
    }
  }

  private void require(Helm helm, int minor, String what) {
    Path program = helm.program().get();
    String version = known.get(program);
    if (version == null) {
      version = helm.version();
      known.put(program, version);
    }
    // A build from source may give no version.
    Matcher number = VERSION.matcher(version);
    if (number.lookingAt()
        && Integer.parseInt(number.group(1)) * 10_000 + Integer.parseInt(number.group(2))
            < 30_000 + minor) {
      // So that a newer one in its place is noticed.
      known.remove(program);
      throw new FleetstreamException(
          "%s is Helm %s.%s, and %s needs 3.%s or later. Upgrade it, or set FLEETSTREAM_HELM to a newer one."
              .formatted(program, number.group(1), number.group(2), what, minor));
    }
  }
}
