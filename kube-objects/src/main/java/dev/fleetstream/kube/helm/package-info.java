/** Helm's labels, annotations, values and release records, as they stand on a cluster. */
@NullMarked
package dev.fleetstream.kube.helm;

import org.jspecify.annotations.NullMarked;
