/** {@code audit} and {@code audit verify}. */
@NullMarked
package dev.fleetstream.cli.audit;

import org.jspecify.annotations.NullMarked;
