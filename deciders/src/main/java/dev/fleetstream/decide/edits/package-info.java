/**
 * What a hook changed in an object, in a form that can be undone after the object's owner has
 * changed it too. The form is stored on users' objects, so it only ever grows.
 */
@NullMarked
package dev.fleetstream.decide.edits;

import org.jspecify.annotations.NullMarked;
