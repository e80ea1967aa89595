/**
 * A binding is one plugin on one cluster: what was sent there, what was reported, and its part in
 * the rollout. An index counts and lists each plugin's bindings by group, so that nothing else has
 * to read them all. Only this package changes {@code BindingEntry} and the index.
 */
@NullMarked
package dev.fleetstream.decide.placement.bindings;

import org.jspecify.annotations.NullMarked;
