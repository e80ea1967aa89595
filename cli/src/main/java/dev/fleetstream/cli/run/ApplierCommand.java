package dev.fleetstream.cli.run;

import dev.fleetstream.cli.shell.HubOptions;
import dev.fleetstream.cli.shell.MemberOptions;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.kafka.KafkaSettings;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fleetstream applier}. */
@Command(name = "applier", description = "Run only the service that writes to clusters.")
public final class ApplierCommand extends SingleService {
  @Mixin HubOptions hub;
  @Mixin MemberOptions members;

  public ApplierCommand(Terminal terminal) {
    super(terminal, 8423);
  }

  @Override
  void start(Node node, KafkaSettings kafka, DataFolder data) {
    node.startApplier(
        kafka, node.hold(hub.client(), kafka, data), members.allowedExec(), data, Instant.EPOCH);
  }
}
