/** Topics, client settings and the wire format. */
@NullMarked
package dev.fleetstream.schemas.kafka;

import org.jspecify.annotations.NullMarked;
