/**
 * An ordered key-value store of Avro records, and the tables through which a step reads and writes
 * it. Records of an earlier release are migrated as they are read.
 */
@NullMarked
package dev.fleetstream.decide.store;

import org.jspecify.annotations.NullMarked;
