/** Reads kubeconfigs: the user's own, and those from hub Secrets, which are not trusted. */
@NullMarked
package dev.fleetstream.access.kubeconfig;

import org.jspecify.annotations.NullMarked;
