package dev.fleetstream.cli.options;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of every command that reaches the hub. */
public final class HubOptions {
  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The hub's kubeconfig. Default: $KUBECONFIG, else ~/.kube/config.")
  @Nullable Path kubeconfig;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description = "The hub's context. Default: the current one.")
  @Nullable String context;

  public @Nullable Path kubeconfig() {
    return kubeconfig;
  }

  public boolean isNamed() {
    return kubeconfig != null || context != null;
  }

  /** Reads the kubeconfig, and sends nothing yet. */
  public ApiClient client() {
    return new ApiClient(Kubeconfig.own(kubeconfig, context));
  }
}
