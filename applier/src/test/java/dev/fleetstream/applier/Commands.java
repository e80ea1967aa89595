package dev.fleetstream.applier;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Position;
import java.util.Locale;
import java.util.UUID;

/** Commands as the topology would write them. */
public final class Commands {
  private Commands() {}

  /** The cluster's kubeconfig is in the hub Secret of the same name. */
  public static Command command(String cluster, Action action, ObjectRef object) {
    CommandHeader header =
        new CommandHeader(
            UUID.randomUUID().toString(),
            1L,
            cluster,
            action,
            object,
            "backup",
            1,
            "wanted",
            new Position("events", 0, 0L),
            null,
            null);
    return Command.newBuilder()
        .setHeader(header)
        .setConnection(new Connection(ConnectionType.KubeconfigSecret, "default", cluster, "value"))
        .setResource(object.getKind().toLowerCase(Locale.ROOT) + "s")
        .build();
  }

  public static ObjectRef configMapRef(String name) {
    return new ObjectRef("v1", "ConfigMap", "default", name);
  }
}
