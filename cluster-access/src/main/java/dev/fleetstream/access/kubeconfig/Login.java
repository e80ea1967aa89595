package dev.fleetstream.access.kubeconfig;

import dev.fleetstream.access.proxy.ProxyServer;
import io.fabric8.kubernetes.client.Config;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The way to a server and the credentials for it at one moment.
 *
 * @param proxy null for a direct connection
 * @param impersonation the Impersonate headers of every request
 * @param expires when the credentials have to be loaded again
 */
public record Login(
    Config config,
    @Nullable ProxyServer proxy,
    Map<String, List<String>> impersonation,
    Instant expires) {
  Login until(Instant end) {
    return new Login(config, proxy, impersonation, end);
  }

  /** The config holds credentials. */
  @Override
  public String toString() {
    return "login until " + expires;
  }
}
