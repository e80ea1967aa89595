/** {@code status}, {@code wait} and {@code rollout status}. */
@NullMarked
package dev.fleetstream.cli.status;

import org.jspecify.annotations.NullMarked;
