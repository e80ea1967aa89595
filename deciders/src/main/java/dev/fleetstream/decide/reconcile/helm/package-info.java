/**
 * The rest of step 4. Takes Helm releases through their phases, by the conditions of their objects,
 * and runs their Helm hooks.
 */
@NullMarked
package dev.fleetstream.decide.reconcile.helm;

import org.jspecify.annotations.NullMarked;
