package dev.fleetstream.sandbox.binaries;

import java.nio.file.Path;

/** One way to get the programs of a bundle. */
interface BundleInstaller {
  /** For users; completes "Installing ... ". */
  String description();

  /** Creates {@code prefix} with the binaries in its {@code bin}, or throws SandboxException. */
  void install(Path prefix);
}
