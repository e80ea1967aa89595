/** Reads users' manifests as kubectl does, and writes YAML that both read back unchanged. */
@NullMarked
package dev.fleetstream.kube.manifest;

import org.jspecify.annotations.NullMarked;
