package dev.fleetstream.cli.run;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.Futures;
import dev.fleetstream.access.lease.HubLease;
import dev.fleetstream.access.lease.LeaseHolder;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.cli.shell.Cluster;
import dev.fleetstream.cli.shell.HubOptions;
import dev.fleetstream.cli.shell.MemberOptions;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.registry.RegistryAddress;
import dev.fleetstream.kafka.topics.TopicSetup;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fleetstream up}. */
@Command(name = "up", description = "Run all services in one process, against your hub.")
public final class UpCommand implements Runnable {
  private final Terminal terminal;
  @Mixin ServiceOptions options = new ServiceOptions(Port.READ_API);
  @Mixin RegistryOptions registryOptions;
  @Mixin TopicOptions topicOptions;
  @Mixin HubOptions hubOptions;
  @Mixin MemberOptions members;
  @Mixin OnboardingOptions onboarding;
  @Mixin CheckpointOptions checkpoints;
  @Mixin GatewayOptions gateway;

  @Option(
      names = "--kafka-port",
      paramLabel = "PORT",
      converter = Port.class,
      description =
          "The embedded broker's port. Default: any free one. Its address and login are in"
              + " kafka.properties in the data folder.")
  int kafkaPort;

  public UpCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    KafkaSettings given = options.kafka.isGiven() ? options.kafka.settings() : null;
    RegistryAddress registry = registryOptions.address();
    Lifetime.serve(lifetime -> serve(lifetime, given, registry));
  }

  private void serve(
      Lifetime lifetime, @Nullable KafkaSettings given, @Nullable RegistryAddress registry) {
    // The HTTP server and the first request each load classes for over a second.
    CompletableFuture<ApiClient> client = CompletableFuture.supplyAsync(hubOptions::client);
    CompletableFuture<String> identity = client.thenApplyAsync(it -> Cluster.hub(it).identify());
    Node node = options.openNode(lifetime);
    ApiClient hub = Futures.await(client);
    String hubUid = Futures.await(identity);
    DataFolder data = options.claimFolder(lifetime, terminal);
    if (!DataFolder.belongsTo(data.resolve(""), hubUid)) {
      Sealing.find(hub).ifPresent(key -> data.followKey(key.id(), hubUid));
    }
    data.belongTo(hubUid);
    node.token().ifPresent(data::keepToken);
    terminal.note("Starting against the hub at %s, with data in %s".formatted(hub.server(), data));
    // First, so that agents are back by the time that their members are watched.
    gateway.start(node, hub);
    HubLease lease = node.observeLease(hub);
    KafkaSettings kafka =
        given == null ? data.startBroker(lifetime, kafkaPort, options.kafka.prefix()) : given;
    node.useKafka(kafka, TopicSetup.ensure(kafka, topicOptions.wishes()), registry);
    LeaseHolder self =
        given == null ? Installation.embedded(kafka, data) : Installation.onKafka(kafka, data);
    node.startAll(
        kafka,
        lease.acquire(self),
        members.allowedExec(),
        onboarding.namespaces(),
        checkpoints.every,
        data);
    node.awaitReady();
    terminal.note(
        "Fleetstream is ready at %s (hub %s, Kafka %s)"
            .formatted(node.link(), hub.server(), kafka));
    node.runUntilFailure();
  }
}
