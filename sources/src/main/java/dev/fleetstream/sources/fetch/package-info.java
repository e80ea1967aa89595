/**
 * The one entry point for fetching a URL, a Git repository or a chart, and for running helm
 * template.
 */
@NullMarked
package dev.fleetstream.sources.fetch;

import org.jspecify.annotations.NullMarked;
