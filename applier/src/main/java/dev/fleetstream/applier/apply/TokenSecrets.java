package dev.fleetstream.applier.apply;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.applier.errors.MissingServiceAccountException;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.schemas.json.Json;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/**
 * The ServiceAccount that a token Secret names. The controller manager deletes a token that has
 * none, and healing would make it again without end.
 */
public final class TokenSecrets {

  private TokenSecrets() {}

  /** Fails if the manifest is a token Secret, and its account is known to be missing. */
  public static CompletableFuture<Void> require(JsonNode manifest, TargetObject target) {
    JsonNode annotations = manifest.at("/metadata/annotations");
    String account = annotations.path("kubernetes.io/service-account.name").asString("");
    // A Helm hook is exempt: it runs before the rest of its chart, which may create the account.
    if (!Json.text(manifest, "/type").equals("kubernetes.io/service-account-token")
        || !account.matches("[a-z0-9][-a-z0-9.]*")
        || annotations.has("helm.sh/hook")) {
      return completedFuture(null);
    }
    return target
        .lacksServiceAccount(account)
        .thenAccept(
            missing -> {
              if (missing) {
                throw new MissingServiceAccountException(account);
              }
            });
  }
}
