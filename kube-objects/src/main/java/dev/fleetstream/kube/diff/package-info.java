/** The differences between two objects, as changes, patches or lines. */
@NullMarked
package dev.fleetstream.kube.diff;

import org.jspecify.annotations.NullMarked;
