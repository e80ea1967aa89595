package dev.fleetstream.sources.store;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Tells from the hub which sealing key an installation has used. */
public final class SealingKeyUse {
  private SealingKeyUse() {}

  /** Evidence that the hub has had a key, in words for an error; empty if there is none. */
  public static Optional<String> onHub(ApiClient hub) {
    if (!Futures.await(
            hub.page(new Query(HubSecretStore.SECRETS, WellKnownKeys.KEPT_FOR, true), null))
        .items()
        .isEmpty()) {
      return Optional.of("the hub keeps revisions or generated values that may be sealed with it");
    }
    return Futures.await(hub.list(Query.metadata(ApiPath.of(FleetKind.PLUGIN)))).stream()
        .flatMap(plugin -> RolloutRecord.in(plugin).stream())
        .filter(record -> !record.key().isEmpty())
        .findFirst()
        .map(record -> "the revisions of the plugin " + record.plugin() + " were sealed with it");
  }

  /**
   * An error if the plugin's revisions were sealed with another key. That happens when services
   * start on an empty hub and create a key, which a later restore does not replace.
   */
  public static Optional<String> mismatch(JsonNode plugin, Sealing sealing) {
    return RolloutRecord.in(plugin)
        .filter(record -> !record.key().isEmpty() && !record.key().equals(sealing.id()))
        .filter(record -> !sealing.replacesLostKey())
        .map(
            record ->
                ("its revisions were sealed with another key than the one in the hub's Secret %s/%s."
                        + " Delete that Secret and restore it from the backup, or run `fleetstream key reset`"
                        + " if the key is lost. If the plugin is a copy from another fleet, remove its annotation %s")
                    .formatted(
                        WellKnownKeys.HUB_NAMESPACE, KeySecret.NAME, WellKnownKeys.ROLLOUT_RECORD));
  }
}
