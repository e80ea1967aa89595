/** Which proxy a connection goes through: a kubeconfig's, or the environment's. */
@NullMarked
package dev.fleetstream.access.proxy;

import org.jspecify.annotations.NullMarked;
