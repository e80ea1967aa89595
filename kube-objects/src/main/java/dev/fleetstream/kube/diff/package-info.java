/** Compares and merges objects: changed fields, changed lines, JSON Patches and merge patches. */
@NullMarked
package dev.fleetstream.kube.diff;

import org.jspecify.annotations.NullMarked;
