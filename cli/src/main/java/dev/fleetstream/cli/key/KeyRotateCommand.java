package dev.fleetstream.cli.key;

import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.store.SealedValues;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;

/** {@code fleetstream key rotate}. */
@Command(
    name = "rotate",
    description =
        "Seal new Secret values with a new key. The services may run, and no member is written to.")
public final class KeyRotateCommand implements Runnable {
  /** The event source hears of the new key through a watch, and renders may be under way. */
  private static final Duration SETTLE = Duration.ofSeconds(2);

  private final Terminal terminal;

  @Mixin HubOptions hubOptions;

  public KeyRotateCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    try {
      rotate(hubOptions.client());
    } catch (ApiException e) {
      throw new FleetstreamException(
          "cannot rotate the key on the hub: %s. No key is lost; run the command again."
              .formatted(e.getMessage()),
          e);
    }
  }

  private void rotate(ApiClient hub) {
    KeySecret keys = new KeySecret(hub);
    JsonNode secret = keys.require();
    Sealing before = Sealing.of(secret);
    Set<String> inUse = new HashSet<>(SealedValues.kept(hub, before));
    inUse.addAll(SealedValues.shareable(hub, before));
    keys.rotate(secret, inUse);
    // What the services sealed with the old key in the meantime has to stay as it is too.
    Terminal.pause(SETTLE);
    KeySecret.Keys after = keys.leave(SealedValues.kept(hub, before));
    terminal.result(
        "key %s now seals new values; values in use that stay with an older key: %s"
            .formatted(after.keys(), after.valuesLeft()));
    terminal.note("Earlier backups lack this key. Make a new one with `fleetstream backup`.");
  }
}
