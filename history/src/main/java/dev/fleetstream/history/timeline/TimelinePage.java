package dev.fleetstream.history.timeline;

import java.util.List;

/** Happenings in the order that was asked for, and whether more follow the last. */
public record TimelinePage(List<TimelineEntry> entries, boolean more) {}
