/** Step 6. Tells placement the state of each dirty plugin. */
@NullMarked
package dev.fleetstream.decide.reconcile.report;

import org.jspecify.annotations.NullMarked;
