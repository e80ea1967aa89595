/**
 * Runs git, kustomize and helm in a private folder, within limits, and keeps secrets out of their
 * errors.
 */
@NullMarked
package dev.fleetstream.sources.process;

import org.jspecify.annotations.NullMarked;
