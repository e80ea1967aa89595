/**
 * What the sandbox takes from its host: child processes, loopback ports, folder locks and private
 * files.
 */
@NullMarked
package dev.fleetstream.sandbox.host;

import org.jspecify.annotations.NullMarked;
