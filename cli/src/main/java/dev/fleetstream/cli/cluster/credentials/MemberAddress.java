package dev.fleetstream.cli.cluster.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.cli.shell.UndoLog;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/**
 * Finds the address at which the member takes the credentials that are to be stored.
 *
 * @param member reached by the user's context
 */
public record MemberAddress(
    BlockingClient member, String identity, UndoLog undoLog, Terminal terminal) {
  private static final String CA = "certificate-authority-data";

  /** A new binding takes a moment to reach each API server's cache. */
  private static final Duration NEW_RIGHTS = Duration.ofSeconds(10);

  /** The context's address. If a proxy there refuses an account's token, the API server's own. */
  public PortableKubeconfig find(PortableKubeconfig wanted, boolean isAccount) {
    Optional<FleetstreamException> problem = problem(wanted);
    if (problem.isEmpty()) {
      return wanted;
    }
    if (!isAccount || isForbiddenForAccount(problem.get())) {
      throw failure(
          wanted, problem.get(), "The services need the right to get the Namespace kube-system");
    }
    String advertised = "https://" + member.call("read its address", ApiClient::advertisedAddress);
    if (!advertised.equals("https://") && !advertised.equals(wanted.server())) {
      PortableKubeconfig direct = direct(wanted, advertised);
      if (direct.cluster().has(CA) && problem(direct).isEmpty()) {
        terminal.note(
            "%s does not take a ServiceAccount's token, so the services get the API server's own address, %s. To choose another, such as a load balancer's, pass --server."
                .formatted(wanted.server(), advertised));
        return direct;
      }
    }
    throw failure(
        wanted,
        problem.get(),
        "If a proxy such as Rancher or Teleport stands there, pass the API server's own address as --server, or use --agent."
            + " For a token of the proxy that does not expire, pass --own-credentials");
  }

  /**
   * For --server: tries the address as the API server itself, then as another name for the
   * context's address.
   */
  public PortableKubeconfig at(String server, PortableKubeconfig wanted, boolean check) {
    PortableKubeconfig direct = direct(wanted, server);
    if (!check) {
      return direct;
    }
    Optional<FleetstreamException> problem = problem(direct);
    if (problem.isEmpty()) {
      return direct;
    }
    PortableKubeconfig alike =
        wanted.withCluster(wanted.cluster().deepCopy().put("server", server));
    if (!alike.equals(direct) && problem(alike).isEmpty()) {
      return alike;
    }
    throw failure(
        direct,
        problem.get(),
        "Check --server. If only the services can reach it, pass --skip-server-check");
  }

  /** It trusts the member's own CA too, since the context's may be that of a proxy. */
  private PortableKubeconfig direct(PortableKubeconfig wanted, String server) {
    List<String> authorities = new ArrayList<>();
    wanted
        .cluster()
        .path(CA)
        .stringValueOpt()
        .map(data -> new String(Base64.getMimeDecoder().decode(data), UTF_8))
        .ifPresent(authorities::add);
    ownAuthority().filter(own -> !authorities.contains(own)).ifPresent(authorities::add);
    ObjectNode cluster = Json.object().put("server", server);
    if (!authorities.isEmpty()) {
      cluster.put(
          CA, Base64.getEncoder().encodeToString(String.join("\n", authorities).getBytes(UTF_8)));
    }
    return wanted.withCluster(cluster);
  }

  private Optional<String> ownAuthority() {
    try {
      return member
          .find(ApiPath.CONFIG_MAPS.in("kube-system").named("kube-root-ca.crt"))
          .flatMap(map -> map.at("/data/ca.crt").stringValueOpt());
    } catch (FleetstreamException e) {
      if (e.getCause() instanceof StatusException refusal && refusal.code() == 403) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private Optional<FleetstreamException> problem(PortableKubeconfig candidate) {
    Instant deadline = Instant.now().plus(NEW_RIGHTS);
    while (true) {
      undoLog.stopIfSignalled();
      try {
        return candidate.connect("").identify().equals(identity)
            ? Optional.empty()
            : Optional.of(new FleetstreamException("it is another cluster than the context's"));
      } catch (FleetstreamException e) {
        if (!isForbiddenForAccount(e) || Instant.now().isAfter(deadline)) {
          return Optional.of(e);
        }
      }
      undoLog.pause();
    }
  }

  /** The token has reached the API server, which is not the case if a proxy answers 403. */
  private static boolean isForbiddenForAccount(FleetstreamException fault) {
    return fault.getCause() instanceof StatusException refusal
        && refusal.code() == 403
        && Futures.message(refusal).contains("system:serviceaccount:");
  }

  private static FleetstreamException failure(
      PortableKubeconfig tried, FleetstreamException fault, String remedy) {
    Throwable cause = fault.getCause() == null ? fault : fault.getCause();
    return new FleetstreamException(
        "cannot use %s with the credentials to be stored for %s: %s. %s."
            .formatted(
                tried.server(),
                tried.name(),
                StatusException.hasCode(cause, 401)
                    ? "it refuses them (401 Unauthorized)"
                    : Futures.message(cause),
                remedy),
        fault);
  }
}
