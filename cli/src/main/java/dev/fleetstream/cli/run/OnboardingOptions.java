package dev.fleetstream.cli.run;

import dev.fleetstream.cli.options.Names;
import java.util.LinkedHashSet;
import java.util.Set;
import picocli.CommandLine.Option;

/** The flags that make members of Cluster API's clusters. */
final class OnboardingOptions {
  @Option(
      names = "--cluster-api",
      fallbackValue = "true",
      description =
          "Make a FleetCluster for each of Cluster API's NAME-kubeconfig Secrets on the hub.")
  boolean enabled;

  @Option(
      names = "--cluster-api-namespace",
      paramLabel = "NAME",
      split = ",",
      converter = Names.Namespace.class,
      description = "The same, but only for these namespaces.")
  Set<String> namespaces = new LinkedHashSet<>();

  /** See {@link EventSource.Settings}. */
  Set<String> namespaces() {
    return enabled && namespaces.isEmpty() ? Set.of("") : namespaces;
  }
}
