/** The credentials with which the services reach a member, and the ServiceAccount behind them. */
@NullMarked
package dev.fleetstream.cli.cluster.credentials;

import org.jspecify.annotations.NullMarked;
