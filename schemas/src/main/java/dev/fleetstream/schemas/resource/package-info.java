/**
 * The two resources on the hub, with their specs and well-known keys. Their
 * CustomResourceDefinitions are generated from these types.
 */
@NullMarked
package dev.fleetstream.schemas.resource;

import org.jspecify.annotations.NullMarked;
