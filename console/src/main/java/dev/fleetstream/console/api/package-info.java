/** The read API under /api/v1: its routes, their parameters and their JSON. */
@NullMarked
package dev.fleetstream.console.api;

import org.jspecify.annotations.NullMarked;
