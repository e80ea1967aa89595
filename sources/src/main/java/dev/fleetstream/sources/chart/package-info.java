/** Reads chart archives and repository indexes, without running Helm. */
@NullMarked
package dev.fleetstream.sources.chart;

import org.jspecify.annotations.NullMarked;
