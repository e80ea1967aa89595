package dev.fleetstream.access.api;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The versions of Kubernetes that a hub or a member may run. */
public final class SupportedVersions {
  private static final int OLDEST_MINOR = 30;
  public static final String OLDEST = "1." + OLDEST_MINOR;

  private static final Pattern VERSION = Pattern.compile("v1\\.(\\d{1,4})(\\D.*)?");

  private SupportedVersions() {}

  /** Empty if a server's gitVersion, such as v1.31.4-gke.100, is supported or cannot be read. */
  public static Optional<String> problem(String gitVersion) {
    Matcher version = VERSION.matcher(gitVersion);
    return version.matches() && Integer.parseInt(version.group(1)) < OLDEST_MINOR
        ? Optional.of(
            "Kubernetes %s is older than %s, the oldest that Fleetstream supports"
                .formatted(gitVersion, OLDEST))
        : Optional.empty();
  }
}
