/** Writes the status of workloads, in place of the kubelet and the workload controllers. */
@NullMarked
package dev.fleetstream.sandbox.workloads;

import org.jspecify.annotations.NullMarked;
