package dev.fleetstream.cli.run.process;

import dev.fleetstream.access.lease.LeaseHolder;
import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.json.Sha256;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.UUID;

/** Names an installation for the hub's Lease. An installation is one set of topics. */
public final class InstallationIdentity {
  private InstallationIdentity() {}

  /** All processes with these topics are one installation, by whichever address they reach them. */
  public static LeaseHolder onKafka(KafkaSettings kafka, DataFolder data) {
    return new LeaseHolder(
        TopicSetup.identity(kafka),
        "the topics %s.* of Kafka at %s, used from host %s"
            .formatted(kafka.prefix(), kafka.bootstrapServers(), host()),
        data.instance(),
        /* exclusive= */ false);
  }

  /**
   * A copy of an embedded broker's folder has the same topic ids, so the identity also includes the
   * host and the folder's inode.
   */
  public static LeaseHolder embedded(KafkaSettings kafka, DataFolder data) {
    Path folder = data.resolve("");
    String host = host();
    try {
      Object inode = Files.readAttributes(folder, BasicFileAttributes.class).fileKey();
      String place = Sha256.of(host + " " + (inode == null ? folder.toRealPath() : inode));
      return new LeaseHolder(
          TopicSetup.identity(kafka) + "." + place.substring(0, 12),
          "the topics %s.* of the embedded broker in %s on host %s"
              .formatted(kafka.prefix(), folder, host),
          UUID.randomUUID().toString(),
          /* exclusive= */ true);
    } catch (IOException e) {
      throw FileErrors.cannot("use the data folder " + folder, e);
    }
  }

  /**
   * The host name. Java would resolve it through DNS, which can hang or fail, so Linux is asked
   * directly.
   */
  private static String host() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException notLinux) {
      try {
        return InetAddress.getLocalHost().getHostName();
      } catch (UnknownHostException e) {
        return "unknown";
      }
    }
  }
}
