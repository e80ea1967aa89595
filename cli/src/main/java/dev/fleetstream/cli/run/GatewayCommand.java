package dev.fleetstream.cli.run;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.cli.shell.HubOptions;
import dev.fleetstream.cli.shell.Terminal;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fleetstream gateway}. */
@Command(name = "gateway", description = "Run only the service that members' agents dial.")
public final class GatewayCommand implements Runnable {
  private final Terminal terminal;

  @Mixin ProcessOptions options = new ProcessOptions(8425);
  @Mixin HubOptions hub;
  @Mixin GatewayOptions gateway;

  public GatewayCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    gateway.listen =
        requireNonNullElse(
            gateway.listen, new InetSocketAddress(InetAddress.getLoopbackAddress(), 8443));
    Lifetime.serve(
        lifetime -> {
          Node node = options.openNode(lifetime);
          DataFolder data = options.claimFolder(lifetime, terminal);
          node.token().ifPresent(data::keepToken);
          gateway.start(node, hub.client());
          node.awaitReady();
          terminal.note("Fleetstream's gateway is ready at " + node.address());
          node.runUntilFailure();
        });
  }
}
