package dev.fleetstream.tunnel.gateway;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.tunnel.credential.AgentRegistration;
import dev.fleetstream.tunnel.credential.GatewayToken;
import dev.fleetstream.tunnel.credential.TokenSigner;
import dev.fleetstream.tunnel.protocol.Protocol;
import dev.fleetstream.tunnel.protocol.RefusedException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.time.Duration;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Judges tokens, and exchanges them for credentials. A refusal names only the token's own member.
 */
record Authenticator(ApiClient hub, HubView view, InstantSource clock) {
  /** An agent renews its credential every day, so this is how long it may be away. */
  private static final Duration CREDENTIAL_LIFETIME = Duration.ofDays(180);

  private static final int JOIN_TRIES = 5;

  /**
   * Lets the central services through to a member.
   *
   * @throws RefusedException unless the request has their token for it
   */
  void services(HttpHeaders request, String cluster) {
    GatewayToken token = bearer(request, Set.of(GatewayToken.Kind.SERVICES));
    if (!token.cluster().equals(cluster)) {
      throw RefusedException.unauthorized("this token is for the member " + token.cluster());
    }
    registrationOf(token);
  }

  /**
   * The credential of an agent that asks for a tunnel.
   *
   * @throws RefusedException unless it is in force
   */
  GatewayToken agent(HttpHeaders request) {
    return agent(request, Set.of(GatewayToken.Kind.CREDENTIAL));
  }

  /**
   * Completes with a new credential, for a join token or for an earlier credential.
   *
   * @throws RefusedException or fails with one
   */
  CompletableFuture<String> exchange(HttpHeaders request) {
    GatewayToken token =
        agent(request, Set.of(GatewayToken.Kind.JOIN, GatewayToken.Kind.CREDENTIAL));
    String credential =
        signer()
            .sign(
                token.credential(
                    required(request, Protocol.CLUSTER_UID),
                    clock.instant().plus(CREDENTIAL_LIFETIME)));
    return token.kind() == GatewayToken.Kind.JOIN
        ? use(token, Sha256.of(required(request, Protocol.JOIN_NONCE)), JOIN_TRIES)
            .thenApply(used -> credential)
        : completedFuture(credential);
  }

  /**
   * For a tunnel that is open, whose agent has a later credential by now.
   *
   * @throws RefusedException if the token's member has gone, or another agent has joined in its
   *     place
   */
  void requireNotRevoked(GatewayToken token) {
    AgentRegistration registration = registrationOf(token);
    if (token.kind() == GatewayToken.Kind.JOIN && token.join() != registration.join()) {
      throw refusal(token, "is not the latest");
    }
    if (token.join() < view.lease(token.cluster()).joinOf(token.registration())) {
      throw refusal(token, "has ended, because an agent has joined with a later manifest");
    }
  }

  private GatewayToken agent(HttpHeaders request, Set<GatewayToken.Kind> kinds) {
    GatewayToken token = bearer(request, kinds);
    requireNotRevoked(token);
    if (token.expires() != null && clock.instant().isAfter(token.expires())) {
      throw refusal(token, "expired at " + token.expires().truncatedTo(ChronoUnit.SECONDS));
    }
    if (!token.clusterUid().isEmpty()
        && !token.clusterUid().equals(required(request, Protocol.CLUSTER_UID))) {
      throw RefusedException.unauthorized(
          "the member %1$s is another cluster than this one. Run the agent there, or apply the manifest of `fleetstream cluster add %1$s --agent --gateway URL --replace` here"
              .formatted(token.cluster()));
    }
    return token;
  }

  /**
   * The hub decides which of two agents with one token is the first, whichever replicas they ask.
   */
  private CompletableFuture<?> use(GatewayToken token, String nonceHash, int tries) {
    AgentLease.Join join = new AgentLease.Join(token.registration(), token.join(), nonceHash);
    return hub.find(AgentLease.path(token.cluster()))
        .thenApply(found -> found.map(AgentLease::of).orElse(AgentLease.ABSENT))
        .thenCompose(
            lease -> {
              if (lease.joinOf(token.registration()) >= token.join()
                  && !lease.join().equals(join)) {
                throw refusal(token, "has been used");
              }
              return lease.with(join).write(hub, token.cluster());
            })
        .thenApply(written -> true)
        .exceptionallyCompose(
            failure ->
                StatusException.hasCode(failure, 409) && tries > 1
                    ? use(token, nonceHash, tries - 1).thenApply(used -> true)
                    : failedFuture(failure));
  }

  private GatewayToken bearer(HttpHeaders request, Set<GatewayToken.Kind> kinds) {
    return signer()
        .verify(request.get(HttpHeaderNames.AUTHORIZATION, "").replaceFirst("^Bearer ", ""))
        .filter(token -> kinds.contains(token.kind()))
        .orElseThrow(
            () ->
                RefusedException.unauthorized(
                    "this request has no token that the gateway issued for it"));
  }

  private AgentRegistration registrationOf(GatewayToken token) {
    return view.registration(token.cluster())
        .filter(registration -> registration.id().equals(token.registration()))
        .orElseThrow(
            () ->
                refusal(
                    token,
                    "has ended, because the member was removed, replaced or given other credentials"));
  }

  /** Without keys there is no certificate, and so no request. */
  private TokenSigner signer() {
    return view.keys().orElseThrow().tokens();
  }

  private static String required(HttpHeaders request, String header) {
    String value = request.get(header, "");
    if (value.isEmpty()) {
      throw new RefusedException(
          HttpResponseStatus.BAD_REQUEST, "the header " + header + " is missing");
    }
    return value;
  }

  private static RefusedException refusal(GatewayToken token, String why) {
    return RefusedException.unauthorized(
        "this %s for the member %2$s %3$s. For a new manifest, run `fleetstream cluster add %2$s --agent --gateway URL`"
            .formatted(
                token.kind() == GatewayToken.Kind.JOIN ? "join token" : "credential",
                token.cluster(),
                why));
  }
}
