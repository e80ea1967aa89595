/** Dials the gateway from inside a member, and answers its requests from that API server. */
@NullMarked
package dev.fleetstream.tunnel.agent;

import org.jspecify.annotations.NullMarked;
