/** Step 5. Sends the commands of queued objects, in rank order and within the cluster's window. */
@NullMarked
package dev.fleetstream.decide.reconcile.dispatch;

import org.jspecify.annotations.NullMarked;
