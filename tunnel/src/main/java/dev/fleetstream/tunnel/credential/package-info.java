/** The gateway's keys, and the certificates and tokens that are made with them. */
@NullMarked
package dev.fleetstream.tunnel.credential;

import org.jspecify.annotations.NullMarked;
