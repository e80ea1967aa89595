/**
 * {@code export}, {@code replay} and {@code plan}, which download the log and decide it locally.
 */
@NullMarked
package dev.fleetstream.cli.replay;

import org.jspecify.annotations.NullMarked;
