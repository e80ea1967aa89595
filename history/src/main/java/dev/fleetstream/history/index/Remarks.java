package dev.fleetstream.history.index;

import java.util.List;

/** One decision's remarks on one object, in their order. */
public record Remarks(List<Remark> all) {}
