/** {@code doctor}, and its checks of the hub and the members. */
@NullMarked
package dev.fleetstream.cli.doctor;

import org.jspecify.annotations.NullMarked;
