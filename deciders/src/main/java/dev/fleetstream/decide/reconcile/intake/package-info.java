/**
 * Step 1. Takes in one record: a watch event, an outcome, an assignment or the cluster's facts. It
 * stores what the record tells, and marks what that makes dirty.
 */
@NullMarked
package dev.fleetstream.decide.reconcile.intake;

import org.jspecify.annotations.NullMarked;
