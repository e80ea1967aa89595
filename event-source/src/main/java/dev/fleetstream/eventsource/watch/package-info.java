/**
 * What both kinds of watcher are made of: claims, ordered publishing, and the list-and-watch loop.
 */
@NullMarked
package dev.fleetstream.eventsource.watch;

import org.jspecify.annotations.NullMarked;
