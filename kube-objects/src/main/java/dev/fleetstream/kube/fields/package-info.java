/** Reading managedFields: which field manager owns which of an object's fields. */
@NullMarked
package dev.fleetstream.kube.fields;

import org.jspecify.annotations.NullMarked;
