/** {@code history} and {@code explain}. */
@NullMarked
package dev.fleetstream.cli.history;

import org.jspecify.annotations.NullMarked;
