/** Whether a plugin belongs on a cluster, with which parameters, and after which other plugins. */
@NullMarked
package dev.fleetstream.decide.placement.selection;

import org.jspecify.annotations.NullMarked;
