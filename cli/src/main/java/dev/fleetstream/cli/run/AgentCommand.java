package dev.fleetstream.cli.run;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.options.GatewayUrl;
import dev.fleetstream.cli.options.Port;
import dev.fleetstream.cli.run.process.Lifecycle;
import dev.fleetstream.cli.shell.LogOptions;
import dev.fleetstream.cli.shell.Logging;
import dev.fleetstream.tunnel.agent.Agent;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fleetstream agent}. */
@Command(
    name = "agent",
    description = {
      "Run inside a member, and carry the gateway's requests to its API server.",
      "`cluster add --agent` prints the manifest that runs it, and that holds its join token."
    })
public final class AgentCommand implements Runnable {
  @Mixin LogOptions logs;

  @Option(
      names = "--gateway",
      required = true,
      paramLabel = "URL",
      converter = GatewayUrl.class,
      description = "The gateway, as this cluster reaches it.")
  URI gateway;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The member's kubeconfig. Default: as kubectl, else the Pod's ServiceAccount.")
  @Nullable Path kubeconfig;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description = "The member's context. Default: the current one.")
  @Nullable String context;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Port.class,
      description = "The port of /healthz and /readyz. Default: 8424.")
  int port = 8424;

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description = "Where to listen for those. Default: 127.0.0.1.")
  String bind = "127.0.0.1";

  @Option(names = "--verbose", fallbackValue = "true", description = "Log more.")
  boolean verbose;

  @Override
  public void run() {
    Logging.ofServices(verbose);
    ApiClient member = new ApiClient(Kubeconfig.own(kubeconfig, context));
    Lifecycle.serve(
        lifecycle -> {
          Agent agent =
              new Agent(member, gateway, new InetSocketAddress(bind, port), InstantSource.system());
          lifecycle.start(agent);
          throw new IllegalStateException(
              "the agent stopped", agent.failure().toCompletableFuture().join());
        });
  }
}
