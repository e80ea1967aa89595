/** Pages through the audit records in the index. */
@NullMarked
package dev.fleetstream.history.audit;

import org.jspecify.annotations.NullMarked;
