/** Formats results: tables, diffs, JSON, YAML and progress. */
@NullMarked
package dev.fleetstream.cli.output;

import org.jspecify.annotations.NullMarked;
