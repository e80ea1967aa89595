/**
 * Questions about an owned object and the plugins' claims on it, answered from its record alone. A
 * claim is one plugin's wish for one object.
 */
@NullMarked
package dev.fleetstream.decide.reconcile.state.claims;

import org.jspecify.annotations.NullMarked;
