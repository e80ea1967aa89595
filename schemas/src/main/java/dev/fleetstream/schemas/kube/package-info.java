/** Facts about Kubernetes objects on which several services must agree. No client is used here. */
@NullMarked
package dev.fleetstream.schemas.kube;

import org.jspecify.annotations.NullMarked;
