package dev.fleetstream.cli.run;

import dev.fleetstream.cli.shell.HubOptions;
import dev.fleetstream.cli.shell.MemberOptions;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.client.KafkaSettings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fleetstream event-source}. */
@Command(
    name = "event-source",
    description = "Run only the service that watches the hub and the members.")
public final class EventSourceCommand extends SingleService {
  @Mixin HubOptions hub;
  @Mixin MemberOptions members;
  @Mixin OnboardingOptions onboarding;

  public EventSourceCommand(Terminal terminal) {
    super(terminal, 8421);
  }

  @Override
  void start(Node node, KafkaSettings kafka, DataFolder data) {
    node.startEventSource(
        kafka,
        node.hold(hub.client(), kafka, data),
        members.allowedExec(),
        onboarding.namespaces(),
        data);
  }
}
