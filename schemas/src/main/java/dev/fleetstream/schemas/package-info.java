/** The contracts between Fleetstream's services, and with its users. */
@NullMarked
package dev.fleetstream.schemas;

import org.jspecify.annotations.NullMarked;
