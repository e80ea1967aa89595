package dev.fleetstream.sandbox;

import java.nio.file.Path;

/** One way to get the programs of a bundle. */
interface Installer {
  /** For users; completes "Installing ... ". */
  String description();

  /** Creates {@code prefix} with the binaries in its {@code bin}, or throws SandboxException. */
  void install(Path prefix);
}
