package dev.fleetstream.cli.cluster;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.cli.options.GatewayUrl;
import dev.fleetstream.cli.options.Times;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of `cluster add` that shape an agent's manifest. */
final class AgentOptions {
  @Option(
      names = "--gateway",
      paramLabel = "URL",
      converter = GatewayUrl.class,
      description =
          "For --agent: the gateway, as the member reaches it. The services use it too, unless there is a --server.")
  @Nullable URI gateway;

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "The agent's image, built from the Dockerfile. Default: fleetstream:VERSION.")
  @Nullable String image;

  @Option(
      names = "--agent-proxy",
      paramLabel = "URL",
      description =
          "The HTTP, HTTPS or SOCKS5 proxy through which the agent dials. Default: its HTTPS_PROXY.")
  String proxy = "";

  @Option(
      names = "--token-ttl",
      paramLabel = "DURATION",
      converter = Times.Length.class,
      description = "For how long the manifest's join token can be used. Default: 24h.")
  Duration tokenTtl = Duration.ofHours(24);

  String image() {
    String release = AgentOptions.class.getPackage().getImplementationVersion();
    return requireNonNullElse(image, "fleetstream:" + requireNonNullElse(release, "latest"));
  }
}
