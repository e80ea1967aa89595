package dev.fleetstream.cli.backup;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.lease.HubLease;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The hub that a backup was made of. Its Lease does not stop an installation on another hub, so two
 * could write to the same members.
 */
record OldHub(String server, @Nullable Path kubeconfig) {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /** Several times the Lease's duration, as two clocks are compared. */
  private static final Duration RECENT = Duration.ofMinutes(1);

  /** Empty if no context of the user's kubeconfig reaches it. */
  Optional<Boolean> isRunning() {
    for (Kubeconfig context : Kubeconfig.ownContexts(kubeconfig)) {
      if (context.server().toString().equals(server)) {
        try {
          return Optional.of(
              Futures.await(new ApiClient(context).withTimeout(TIMEOUT).find(HubLease.PATH))
                  .filter(OldHub::isHeld)
                  .isPresent());
        } catch (FleetstreamException gone) {
          // Another context may have a login that works.
        }
      }
    }
    return Optional.empty();
  }

  private static boolean isHeld(JsonNode lease) {
    return !Json.text(lease, "/spec/holderIdentity").isEmpty()
        && Instant.parse(lease.at("/spec/renewTime").asString(Instant.EPOCH.toString()))
            .plus(RECENT)
            .isAfter(Instant.now());
  }
}
