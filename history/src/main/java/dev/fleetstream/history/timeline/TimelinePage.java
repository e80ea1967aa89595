package dev.fleetstream.history.timeline;

import java.util.List;

/** Entries in the order that was asked for, and whether more follow the last. */
public record TimelinePage(List<TimelineEntry> entries, boolean more) {}
