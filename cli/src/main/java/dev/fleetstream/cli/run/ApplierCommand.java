package dev.fleetstream.cli.run;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.options.MemberOptions;
import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.client.KafkaSettings;
import java.time.Duration;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fleetstream applier}. */
@Command(name = "applier", description = "Run only the service that writes to clusters.")
public final class ApplierCommand extends SingleService {
  private static final Logger LOG = LoggerFactory.getLogger(ApplierCommand.class);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final int POLLS_BETWEEN_REPORTS = 20;

  @Mixin HubOptions hub;
  @Mixin MemberOptions members;

  public ApplierCommand(Terminal terminal) {
    super(terminal, 8423);
  }

  @Override
  void start(ServiceHost host, KafkaSettings kafka, DataFolder data) {
    ApiClient client = host.acquireLease(hub.client(), kafka, data);
    for (long poll = 1; Sealing.find(client).isEmpty(); poll++) {
      if (poll % POLLS_BETWEEN_REPORTS == 0) {
        LOG.warn(
            "waiting, as {}. The event source makes it for a new installation. Otherwise: {}",
            KeySecret.MISSING,
            KeySecret.REMEDY);
      }
      host.requireAlive();
      Terminal.pause(POLL);
    }
    host.startApplier(kafka, client, members.allowedExec(), data, Instant.EPOCH);
  }
}
