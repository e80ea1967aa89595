package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/**
 * The ServiceAccount that a token Secret names. The controller manager deletes a token that has
 * none, and healing would make it again without end.
 */
final class TokenAccount {
  /** It may yet come, from another plugin or from an operator. */
  static final class MissingException extends FleetstreamException {
    private static final long serialVersionUID = 1L;

    MissingException(String account) {
      super(
          "its ServiceAccount %s does not exist, so Kubernetes would delete the token. Add the account to a plugin, or create it"
              .formatted(account));
    }
  }

  private TokenAccount() {}

  /** Fails if the manifest is a token Secret, and its account is known to be missing. */
  static CompletableFuture<Void> require(JsonNode manifest, Target target) {
    JsonNode annotations = manifest.at("/metadata/annotations");
    String account = annotations.path("kubernetes.io/service-account.name").asString("");
    // A chart's hook holds back the rest of its release, which may have the account.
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
                throw new MissingException(account);
              }
            });
  }
}
