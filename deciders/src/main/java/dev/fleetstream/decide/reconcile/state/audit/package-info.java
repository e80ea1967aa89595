/** Numbers commands, and makes the chain of audit records from their outcomes. */
@NullMarked
package dev.fleetstream.decide.reconcile.state.audit;

import org.jspecify.annotations.NullMarked;
