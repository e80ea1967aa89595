/** Runs Helm: pulls a chart, renders it against a stand-in API server, and reads the output. */
@NullMarked
package dev.fleetstream.sources.helm;

import org.jspecify.annotations.NullMarked;
