/** A model of an API server's writes, for plans and for the deciders' tests. */
@NullMarked
package dev.fleetstream.kube.model;

import org.jspecify.annotations.NullMarked;
