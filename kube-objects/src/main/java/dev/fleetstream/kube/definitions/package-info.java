/** The CRDs of Fleetstream's resources, and checking a resource against them. */
@NullMarked
package dev.fleetstream.kube.definitions;

import org.jspecify.annotations.NullMarked;
