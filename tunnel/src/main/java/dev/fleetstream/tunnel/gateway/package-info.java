/** Accepts agents, and passes the central services' requests down their tunnels. */
@NullMarked
package dev.fleetstream.tunnel.gateway;

import org.jspecify.annotations.NullMarked;
