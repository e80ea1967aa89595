/** The CustomResourceDefinitions of Fleetstream's resources. */
@NullMarked
package dev.fleetstream.kube.definitions;

import org.jspecify.annotations.NullMarked;
