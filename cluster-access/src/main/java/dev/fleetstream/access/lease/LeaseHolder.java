package dev.fleetstream.access.lease;

/**
 * One process of an installation.
 *
 * @param installation the same for all its processes, also after a restart
 * @param description tells people where the installation runs
 * @param process unique among the installation's running processes
 * @param exclusive the installation is this process alone, so a later process replaces it
 */
public record LeaseHolder(
    String installation, String description, String process, boolean exclusive) {
  /** The Lease's holderIdentity. */
  String identity() {
    return exclusive ? installation + "/" + process : installation;
  }

  boolean isOfInstallation(String identity) {
    return identity.equals(installation) || identity.startsWith(installation + "/");
  }
}
