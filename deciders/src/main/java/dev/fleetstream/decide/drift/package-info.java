/**
 * Which of another writer's changes to an object count as drift, and how a manifest is changed to
 * leave the others in place. These are functions of JSON, with no state.
 */
@NullMarked
package dev.fleetstream.decide.drift;

import org.jspecify.annotations.NullMarked;
