package dev.fleetstream.cli.run;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.Lifecycle;
import dev.fleetstream.cli.run.process.ServiceHost;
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
    Lifecycle.serve(
        lifecycle -> {
          ServiceHost host = options.openHost(lifecycle);
          DataFolder data = options.lockFolder(lifecycle, terminal);
          host.token().ifPresent(data::writeToken);
          gateway.start(host, hub.client());
          host.awaitReady();
          terminal.note("Fleetstream's gateway is ready at " + host.address());
          host.runUntilFailure();
        });
  }
}
