/** Runs etcd, and a kube-apiserver for each cluster. */
@NullMarked
package dev.fleetstream.sandbox.controlplane;

import org.jspecify.annotations.NullMarked;
