/**
 * What a member holds after Fleetstream has stopped managing an object, or has passed it to Helm.
 */
@NullMarked
package dev.fleetstream.kube.handover;

import org.jspecify.annotations.NullMarked;
