package dev.fleetstream.access.kubeconfig;

import io.fabric8.kubernetes.client.Config;
import java.time.Instant;

/**
 * A server and the credentials for it at one moment.
 *
 * @param expires when the credentials have to be loaded again
 */
public record Login(Config config, Instant expires) {
  /** The config holds credentials. */
  @Override
  public String toString() {
    return "login until " + expires;
  }
}
