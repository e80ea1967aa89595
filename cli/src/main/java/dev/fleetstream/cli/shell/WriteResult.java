package dev.fleetstream.cli.shell;

/** What a command did to a resource, in kubectl's words. */
public enum WriteResult {
  created,
  configured,
  unchanged
}
