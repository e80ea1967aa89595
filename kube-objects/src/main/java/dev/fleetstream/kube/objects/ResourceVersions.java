package dev.fleetstream.kube.objects;

/** Orders resourceVersions. The order holds only within one kind on one cluster. */
public final class ResourceVersions {
  private ResourceVersions() {}

  public static boolean isNewer(String version, String than) {
    return version.length() == than.length()
        ? version.compareTo(than) > 0
        : version.length() > than.length();
  }
}
