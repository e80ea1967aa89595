package dev.fleetstream.cli.backup;

import java.util.Map;

/**
 * The first entry of a backup.
 *
 * @param format rises with each change that an earlier release would misread
 * @param id tells this backup from any other
 * @param server the hub's address
 * @param hub the hub's identity
 * @param nullsSince the annotation of that name on each definition, which decides what a spec means
 */
record BackupHeader(
    String kind,
    int format,
    String notice,
    String id,
    String created,
    String server,
    String hub,
    Map<String, String> nullsSince) {
  static final String ENTRY = "backup.json";
  static final String KIND = "FleetstreamBackup";
  static final int FORMAT = 1;
  static final String NOTICE =
      "It holds the sealing key and the credentials of every member, unencrypted. Keep it as you would those.";
}
