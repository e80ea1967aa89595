package dev.fleetstream.sources.store;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.sources.content.ShareableSecrets;
import java.util.HashSet;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** Finds the sealed values that are in use, which a rotation of the key must leave as they are. */
public final class SealedValues {
  private SealedValues() {}

  /** The tokens in the kept revisions, renders and release histories. It blocks. */
  public static Set<String> kept(ApiClient hub, Sealing sealing) {
    Set<String> tokens = new HashSet<>();
    for (ObjectNode item :
        Futures.await(hub.list(new Query(HubSecretStore.SECRETS, WellKnownKeys.KEPT_FOR, true)))) {
      String name = Json.text(item, "/metadata/name");
      try {
        if (HubSecretStore.isFirstSegment(name)) {
          new HubSecretStore(hub)
              .read(Futures.await(hub.get(HubSecretStore.SECRETS.named(name))))
              .forEach(record -> tokens.addAll(Sealing.tokensIn(record.toString())));
        } else if (name.startsWith(ReleaseHistories.PREFIX)) {
          new ReleaseHistories(hub, sealing)
              .read(name)
              .ifPresent(history -> tokens.addAll(Sealing.tokensIn(Json.writeValue(history))));
        }
      } catch (StatusException e) {
        // It may have been removed since the list.
        if (e.code() != 404) {
          throw e;
        }
      }
    }
    return tokens;
  }

  /** The tokens of the shareable Secrets, which a kept revision names and does not hold. */
  public static Set<String> shareable(ApiClient hub, Sealing sealing) {
    Set<String> tokens = new HashSet<>();
    Futures.await(hub.list(ShareableSecrets.QUERY))
        .forEach(secret -> tokens.addAll(sealing.sealValues(secret).values()));
    return tokens;
  }
}
