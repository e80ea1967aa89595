/**
 * The steps that may come before or after a server-side apply: dry runs, repairs, and taking fields
 * over from other field managers.
 */
@NullMarked
package dev.fleetstream.applier.apply;

import org.jspecify.annotations.NullMarked;
