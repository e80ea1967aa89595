/** What an agent and a gateway say to each other, and the Netty pipelines that both use. */
@NullMarked
package dev.fleetstream.tunnel.protocol;

import org.jspecify.annotations.NullMarked;
