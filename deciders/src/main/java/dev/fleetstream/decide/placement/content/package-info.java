/**
 * A plugin's objects: the chunks that hold them, and the renders of its charts. Only this package
 * changes {@code SentChunks} and {@code ChartRender}.
 */
@NullMarked
package dev.fleetstream.decide.placement.content;

import org.jspecify.annotations.NullMarked;
