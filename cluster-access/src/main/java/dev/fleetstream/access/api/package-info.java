/** The values of the Kubernetes API: paths, queries, pages, watch events, discovery and errors. */
@NullMarked
package dev.fleetstream.access.api;

import org.jspecify.annotations.NullMarked;
