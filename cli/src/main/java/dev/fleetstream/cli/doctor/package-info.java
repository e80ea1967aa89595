/** The checks of the hub and the members that {@code doctor} runs. */
@NullMarked
package dev.fleetstream.cli.doctor;

import org.jspecify.annotations.NullMarked;
