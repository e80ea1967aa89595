/**
 * The read side. {@link dev.fleetstream.history.History} follows topics into views that can be
 * deleted and rebuilt, and answers queries from them. Nothing here writes to a cluster.
 */
@NullMarked
package dev.fleetstream.history;

import org.jspecify.annotations.NullMarked;
