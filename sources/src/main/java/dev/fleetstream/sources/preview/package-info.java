/**
 * Makes the records that the event source would publish for a plugin in a file. It writes nothing.
 */
@NullMarked
package dev.fleetstream.sources.preview;

import org.jspecify.annotations.NullMarked;
