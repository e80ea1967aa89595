package dev.fleetstream.acceptance;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fleetstream.sandbox.binaries.KubeBinaries;

/** Skips a test on the API servers of an older Kubernetes, which KUBEBUILDER_ASSETS may name. */
final class ServerFeatures {
  private ServerFeatures() {}

  static void assumeMutatingPolicies() {
    assumeTrue(
        KubeBinaries.locate(System.err::println).minorVersion() >= KubeBinaries.MUTATING_POLICIES,
        "it needs MutatingAdmissionPolicy");
  }
}
