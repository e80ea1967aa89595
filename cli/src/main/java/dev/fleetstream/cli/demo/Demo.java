package dev.fleetstream.cli.demo;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.cluster.Registration;
import dev.fleetstream.cli.options.Port;
import dev.fleetstream.cli.run.CheckpointOptions;
import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.InstallationIdentity;
import dev.fleetstream.cli.run.process.Lifecycle;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Starts the clusters, Kafka and the services, and runs the {@link Tour}. */
record Demo(Terminal terminal, Lifecycle lifecycle, ServiceHost host) {
  private static final String HUB = "hub";

  void run(Path folder, boolean stay) {
    DataFolder data = lifecycle.open(() -> DataFolder.lock(folder));
    host.token().ifPresent(data::writeToken);
    ControlPlanes clusters = startClusters(data);
    terminal.note("Starting Kafka and Fleetstream");
    KafkaSettings kafka = data.startBroker(lifecycle, 0, KafkaSettings.DEFAULT_PREFIX);
    ApiClient hub =
        host.observeLease(client(clusters, HUB))
            .acquire(InstallationIdentity.embedded(kafka, data));
    host.startAll(kafka, hub, Set.of(), Set.of(), CheckpointOptions.DAILY, data);
    host.awaitReady();

    terminal.note("Installing the fleet of examples/fleet");
    Tour tour = new Tour(terminal, host, client(clusters, HUB), client(clusters, "east"));
    new Polling(host)
        .until(
            "the hub",
            () -> {
              install(clusters);
              return true;
            });
    tour.run();
    if (stay) {
      printNextSteps(clusters, kafka, data);
      host.runUntilFailure();
    }
    terminal.note(
        "\nDone. Without --exit the demo stays up, and prints the KUBECONFIG for kubectl.");
  }

  private ControlPlanes startClusters(DataFolder data) {
    KubeBinaries binaries = KubeBinaries.locate(terminal.environment(), terminal::note);
    List<String> names = new ArrayList<>(List.of(HUB));
    names.addAll(ExampleFleet.MEMBERS);
    terminal.note(
        "Starting real API servers for %s. They have no nodes, so workloads are simulated."
            .formatted(String.join(", ", names)));
    ControlPlanes clusters =
        lifecycle.open(() -> ControlPlanes.start(binaries, data.resolve("sandbox"), names));
    ExampleFleet.MEMBERS.forEach(clusters::simulateWorkloads);
    return clusters;
  }

  private static void install(ControlPlanes clusters) {
    BlockingClient hub = BlockingClient.hub(client(clusters, HUB));
    hub.prepareAsHub();
    for (String member : ExampleFleet.MEMBERS) {
      Path kubeconfig = clusters.kubeconfig(member);
      try {
        new Registration(hub, member).storeKubeconfig(Files.readString(kubeconfig));
      } catch (IOException e) {
        throw FileErrors.cannot("read " + kubeconfig, e);
      }
    }
    ExampleFleet.applyTo(hub);
  }

  private void printNextSteps(ControlPlanes clusters, KafkaSettings kafka, DataFolder data) {
    String server =
        host.address().getPort() == Port.READ_API ? "" : " FLEETSTREAM_SERVER=" + host.address();
    terminal.result(
        """

        The demo is ready at %s (Kafka %s). Open that in a browser, and in another terminal:

            export KUBECONFIG=%s%s
            alias kubectl=%s    # if you have none

            kubectl get fleet
            kubectl --context east -n gateway delete deployment gateway    # it comes back
            kubectl label fleetcluster west env=prod --overwrite           # west gets backup
            fleetstream status
            fleetstream audit --since 1m --diff

        Kafka's login is in %s. Ctrl-C stops everything.
        """
            .formatted(
                host.link(),
                kafka,
                quoted(clusters.kubeconfig().toString()),
                server,
                quoted(quoted(clusters.kubectl().toString())),
                data.resolve("kafka.properties")));
  }

  /** For a POSIX shell. An alias is read twice, and so is quoted twice. */
  private static String quoted(String word) {
    return word.matches("[\\w./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  private static ApiClient client(ControlPlanes clusters, String name) {
    return new ApiClient(Kubeconfig.own(clusters.kubeconfig(name), null));
  }
}
