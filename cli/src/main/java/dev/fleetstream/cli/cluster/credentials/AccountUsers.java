package dev.fleetstream.cli.cluster.credentials;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.ClusterSpec;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Finds another FleetCluster that is reached by a member's account. */
public record AccountUsers(BlockingClient hub, StoredCredentials stored, MemberAccount account) {
  public Optional<String> another() {
    return hub.list(FleetKind.CLUSTER).stream()
        .filter(cluster -> !Json.text(cluster, "/metadata/name").equals(stored.member()))
        .filter(cluster -> mayBeSameCluster(Json.text(cluster, "/status/clusterUid")))
        .filter(this::usesAccount)
        .map(cluster -> Json.text(cluster, "/metadata/name"))
        .findFirst();
  }

  private boolean usesAccount(JsonNode cluster) {
    Connection connection = ClusterSpec.connectionOf(cluster);
    if (connection.getSecretName() == null || connection.getSecretNamespace() == null) {
      return false;
    }
    BearerToken own = stored.kubeconfig().token();
    // Each member name has a token of its own for an account that the user made.
    Predicate<BearerToken> shared =
        token ->
            token.equals(own)
                || (!account.isUsersOwn() && token.subject().equals(account.userName()));
    return hub
        .find(ApiPath.SECRETS.in(connection.getSecretNamespace()).named(connection.getSecretName()))
        .filter(
            secret ->
                mayBeSameCluster(
                    secret
                        .at("/metadata/annotations")
                        .path(WellKnownKeys.CLUSTER_UID)
                        .asString("")))
        .stream()
        .flatMap(secret -> Json.strings(secret.path("data")).values().stream())
        .flatMap(value -> tokensIn(value).stream())
        .map(BearerToken::new)
        .anyMatch(shared);
  }

  private boolean mayBeSameCluster(String identity) {
    return identity.isEmpty() || stored.identity().orElse(identity).equals(identity);
  }

  private static List<String> tokensIn(String base64) {
    try {
      return ManifestReader.readMap("a kubeconfig", Base64.getDecoder().decode(base64))
          .findValuesAsString("token");
    } catch (FleetstreamException noKubeconfig) {
      return List.of();
    }
  }
}
