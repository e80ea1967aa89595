/** Who may read: the server's own token on loopback, and tokens that the hub accepts. */
@NullMarked
package dev.fleetstream.console.auth;

import org.jspecify.annotations.NullMarked;
