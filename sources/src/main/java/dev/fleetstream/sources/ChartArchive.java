package dev.fleetstream.sources;

import dev.fleetstream.schemas.json.Sha256;

/**
 * A packaged chart that has been looked through.
 *
 * @param validatesOffline false if a schema of its values refers to one on the web
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed, and compared by digest.
record ChartArchive(byte[] bytes, ChartInfo info, boolean validatesOffline) {
  static ChartArchive read(String version, byte[] bytes) {
    CapabilityUse capabilities = new CapabilityUse();
    SchemaReferences schemas = new SchemaReferences();
    ChartFiles.visit(
        bytes,
        (name, content) -> {
          capabilities.scan(name, content);
          schemas.check(name, content);
        });
    return new ChartArchive(
        bytes, capabilities.info(version, Sha256.of(bytes)), !schemas.areRemote());
  }
}
