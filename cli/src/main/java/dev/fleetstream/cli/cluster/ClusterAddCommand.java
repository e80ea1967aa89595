package dev.fleetstream.cli.cluster;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.shell.Cluster;
import dev.fleetstream.cli.shell.HubOptions;
import dev.fleetstream.cli.shell.Names;
import dev.fleetstream.cli.shell.Terminal;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fleetstream cluster add}. */
@Command(
    name = "add",
    description = {
      "Register a member, or renew its credentials.",
      "It stores the context's credentials on the hub. If they come from a credential plugin, it"
          + " makes a ServiceAccount with cluster-admin on the member and stores its token."
    })
public final class ClusterAddCommand implements Runnable {
  private final Terminal terminal;
  @Mixin HubOptions hubOptions;

  @Parameters(
      paramLabel = "NAME",
      converter = Names.Resource.class,
      description = "The member's name in the fleet.")
  String name;

  @Option(
      names = "--from-context",
      required = true,
      paramLabel = "NAME",
      description = "The member's context.")
  String context;

  @Option(
      names = "--from-kubeconfig",
      paramLabel = "FILE",
      description = "The kubeconfig with that context. Default: the hub's.")
  @Nullable Path kubeconfig;

  @Option(
      names = "--label",
      paramLabel = "KEY=VALUE",
      split = ",",
      converter = {Names.LabelKey.class, Names.LabelValue.class},
      description = "A label for plugins to select. Labels that the member has already stay.")
  Map<String, String> labels = new LinkedHashMap<>();

  @Option(
      names = "--replace",
      description = "Let another cluster take this member's name and plugins.")
  boolean replace;

  public ClusterAddCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    Cluster hub = Cluster.hub(hubOptions.client());
    Kubeconfig own =
        Kubeconfig.own(kubeconfig == null ? hubOptions.kubeconfig() : kubeconfig, context);
    Cluster member = member(own, "Check --from-context and --from-kubeconfig.");
    String identity = member.identify();
    hub.prepareAsHub();
    Registration registration = new Registration(hub, name);
    if (!replace) {
      registration.requireSameCluster(identity);
    }
    PortableKubeconfig portable = new PortableKubeconfig(name, own);
    String text =
        portable.needsCredentialPlugin()
            ? portable.withToken(new MemberAccount(member, terminal).provide())
            : portable.withOwnCredentials();
    member(
            Kubeconfig.untrusted("the kubeconfig made for " + name, text, Set.of()),
            "The services must reach it with nothing but its address and credentials, and no proxy.")
        .identify();
    terminal.result(
        "cluster %s %s (%s)"
            .formatted(name, registration.register(text, identity, labels), own.server()));
  }

  private Cluster member(Kubeconfig access, String remedy) {
    return new Cluster("the member " + name, remedy, new ApiClient(access));
  }
}
