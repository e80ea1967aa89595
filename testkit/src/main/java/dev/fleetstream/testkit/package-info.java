/**
 * A real broker and real API servers for tests. They take seconds to start, so the tests of a JVM
 * share them, and keep apart by topic prefix and namespace.
 */
@NullMarked
package dev.fleetstream.testkit;

import org.jspecify.annotations.NullMarked;
