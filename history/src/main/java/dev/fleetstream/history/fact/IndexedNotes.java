package dev.fleetstream.history.fact;

import java.util.List;

/** One decision's notes on one object, in their order. */
public record IndexedNotes(List<IndexedNote> all) {}
