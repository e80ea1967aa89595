/** Adds a member to the hub and removes it, with the account by which it is reached. */
@NullMarked
package dev.fleetstream.cli.cluster;

import org.jspecify.annotations.NullMarked;
