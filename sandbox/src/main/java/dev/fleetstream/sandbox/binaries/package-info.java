/** Finds the Kubernetes binaries, Helm and kustomize, and installs those that are missing. */
@NullMarked
package dev.fleetstream.sandbox.binaries;

import org.jspecify.annotations.NullMarked;
