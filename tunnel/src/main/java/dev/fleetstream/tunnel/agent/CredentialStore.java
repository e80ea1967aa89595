package dev.fleetstream.tunnel.agent;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.tunnel.protocol.RefusedException;
import dev.fleetstream.tunnel.protocol.SecretData;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Gets the agent's credential, renews it, and keeps it in a Secret of its own cluster. */
record CredentialStore(ApiClient member, InstantSource clock) {
  private static final Logger LOG = LoggerFactory.getLogger(CredentialStore.class);
  private static final ApiPath SECRET = AgentSettings.SECRET.named("fleetstream-agent-credential");
  private static final Duration RENEW_AFTER = Duration.ofDays(1);

  /**
   * Whatever is not there yet is empty.
   *
   * @param joinedWith a hash of the join token that the credential descends from
   * @param nonce of a join that may be under way
   */
  private record Stored(String credential, long renewed, String joinedWith, String nonce) {}

  /** Joins first if the manifest is a new one. */
  String current(GatewayClient gateway, String joinToken) {
    Stored stored = read();
    if (!stored.joinedWith().equals(Sha256.of(joinToken))) {
      try {
        return join(gateway, joinToken, stored);
      } catch (RefusedException refusal) {
        if (stored.credential().isEmpty()) {
          throw refusal;
        }
        LOG.warn("{}. Until then the agent uses its earlier credential", refusal.getMessage());
      }
    }
    // A clock that was wrong at the last renewal must not put off the next.
    boolean due = Math.abs(clock.millis() - stored.renewed()) > RENEW_AFTER.toMillis();
    return due ? renew(gateway, stored) : stored.credential();
  }

  /** The nonce is kept first, so that a crash between the join and its record loses nothing. */
  private String join(GatewayClient gateway, String joinToken, Stored stored) {
    String nonce = stored.nonce();
    if (nonce.isEmpty()) {
      nonce = UUID.randomUUID().toString();
      write(new Stored(stored.credential(), stored.renewed(), stored.joinedWith(), nonce));
    }
    String credential = gateway.exchange(joinToken, nonce);
    write(new Stored(credential, clock.millis(), Sha256.of(joinToken), ""));
    LOG.info("has joined the fleet");
    return credential;
  }

  private String renew(GatewayClient gateway, Stored stored) {
    String credential = gateway.exchange(stored.credential(), "");
    try {
      write(new Stored(credential, clock.millis(), stored.joinedWith(), stored.nonce()));
    } catch (ApiException e) {
      // A broken webhook may be the very thing that the tunnel is needed to fix.
      LOG.warn("cannot keep its renewed credential: {}", e.getMessage());
    }
    return credential;
  }

  private Stored read() {
    JsonNode secret = Futures.await(member.find(SECRET)).orElseGet(Json::object);
    return new Stored(
        SecretData.text(secret, "credential"),
        requireNonNullElse(Longs.tryParse(SecretData.text(secret, "renewed")), 0L),
        SecretData.text(secret, "joined-with"),
        SecretData.text(secret, "nonce"));
  }

  private void write(Stored stored) {
    ObjectNode secret = Json.object().put("apiVersion", "v1").put("kind", "Secret");
    secret.putObject("metadata").put("namespace", SECRET.namespace()).put("name", SECRET.name());
    secret.set(
        "data",
        SecretData.of(
            Map.of(
                "credential", stored.credential(),
                "renewed", Long.toString(stored.renewed()),
                "joined-with", stored.joinedWith(),
                "nonce", stored.nonce())));
    Futures.await(
        member.withFieldManager("fleetstream-agent").apply(SECRET, secret, ApiClient.Option.FORCE));
  }
}
