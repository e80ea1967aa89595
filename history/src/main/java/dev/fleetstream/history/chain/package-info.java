/** Checks the audit topic's hash chains. It reads the topic itself, and trusts no index. */
@NullMarked
package dev.fleetstream.history.chain;

import org.jspecify.annotations.NullMarked;
