package dev.fleetstream.access.kubeconfig;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.access.proxy.ProxyVariables;
import dev.fleetstream.schemas.FleetstreamException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where a cluster is, and how to get credentials for it. */
public final class Kubeconfig {
  private final String origin;
  private final URI server;
  private final Supplier<Login> login;

  Kubeconfig(String origin, @Nullable String server, Supplier<Login> login) {
    this.origin = origin;
    this.server = parseServer(origin, server);
    this.login = login;
  }

  /**
   * The user's own, found as kubectl finds it: the given file, else the files in KUBECONFIG, else
   * ~/.kube/config, else the Pod's service account.
   *
   * @param context null for the current one
   * @throws FleetstreamException if there is none, or it cannot be used
   */
  public static Kubeconfig own(@Nullable Path file, @Nullable String context) {
    return new OwnKubeconfig(System.getenv()).find(file, context);
  }

  /** Each usable context of the user's own files. */
  public static List<Kubeconfig> ownContexts(@Nullable Path file) {
    return new OwnKubeconfig(System.getenv()).all(file);
  }

  /**
   * One that somebody else wrote. It can neither read this machine's files nor run its programs.
   *
   * @param origin names it in errors, such as "the kubeconfig in Secret fleet/east"
   * @param allowedExec the credential plugins that it may run all the same
   * @throws FleetstreamException if it cannot be used or asks for too much
   */
  public static Kubeconfig untrusted(String origin, String text, Set<String> allowedExec) {
    return new UntrustedKubeconfig(origin, allowedExec, new ProxyVariables(System.getenv()))
        .read(text);
  }

  /** Names it for people. */
  public String origin() {
    return origin;
  }

  /** The API server's address, with no slash at the end. */
  public URI server() {
    return server;
  }

  /** Loads the credentials afresh. This may run a credential plugin, and so may take long. */
  public Login login() {
    return login.get();
  }

  static URI parseServer(String origin, @Nullable String given) {
    String address = requireNonNullElse(given, "");
    String problem = origin + " has no valid server; it should read like https://host:6443";
    URI server;
    try {
      server = new URI((address.contains("://") ? "" : "https://") + address.replaceAll("/+$", ""));
    } catch (URISyntaxException quotesTheText) {
      throw new FleetstreamException(problem);
    }
    if (!Set.of("http", "https").contains(requireNonNullElse(server.getScheme(), ""))
        || server.getHost() == null
        || server.getUserInfo() != null
        || server.getQuery() != null
        || server.getFragment() != null) {
      throw new FleetstreamException(problem);
    }
    return server;
  }
}
