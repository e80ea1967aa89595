/**
 * Facts about any object that several services must agree on: its name, version and annotations.
 */
@NullMarked
package dev.fleetstream.kube.objects;

import org.jspecify.annotations.NullMarked;
