package dev.fleetstream.cli.run;

import com.google.common.net.HostAndPort;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.schemas.FleetstreamException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags of the commands that can serve the gateway. */
final class GatewayOptions {
  @Option(
      names = "--gateway-listen",
      paramLabel = "ADDRESS:PORT",
      converter = Address.class,
      description =
          "Where agents connect, with TLS, such as 0.0.0.0:8443. Default: 127.0.0.1:8443 for gateway; up serves no gateway.")
  @Nullable InetSocketAddress listen;

  @Option(
      names = "--gateway-advertise",
      paramLabel = "HOST",
      description =
          "Where other replicas of the gateway reach this one. Default: the address that it listens on, or else this host's.")
  @Nullable String advertised;

  static final class Address implements ITypeConverter<InetSocketAddress> {
    @Override
    public InetSocketAddress convert(String text) {
      try {
        HostAndPort given = HostAndPort.fromString(text);
        if (given.getPortOrDefault(0) > 0 && !given.getHost().isEmpty()) {
          return new InetSocketAddress(InetAddress.getByName(given.getHost()), given.getPort());
        }
      } catch (IllegalArgumentException | UnknownHostException e) {
        throw new TypeConversionException(e.getMessage());
      }
      throw new TypeConversionException(
          "\"" + text + "\" is not an address and a port, such as 0.0.0.0:8443.");
    }
  }

  /** Starts a gateway, if it has been given an address. */
  void start(ServiceHost host, ApiClient hub) {
    if (listen != null) {
      host.startGateway(
          hub, listen, advertised == null ? ownAddress(listen.getAddress()) : advertised);
    }
  }

  private static String ownAddress(InetAddress bound) {
    try {
      return (bound.isAnyLocalAddress() ? InetAddress.getLocalHost() : bound).getHostAddress();
    } catch (UnknownHostException e) {
      throw new FleetstreamException(
          "this host's name has no address. Pass --gateway-advertise.", e);
    }
  }
}
