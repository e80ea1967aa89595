/** The typed reasons in decisions, and the sentences that readers make of them. */
@NullMarked
package dev.fleetstream.schemas.reason;

import org.jspecify.annotations.NullMarked;
