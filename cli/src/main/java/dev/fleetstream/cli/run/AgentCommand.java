package dev.fleetstream.cli.run;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.cli.read.Times;
import dev.fleetstream.cli.shell.Cluster;
import dev.fleetstream.cli.shell.FileFaults;
import dev.fleetstream.cli.shell.Names;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.kafka.KafkaSettings;
import dev.fleetstream.schemas.kafka.Layout;
import dev.fleetstream.schemas.kafka.TopicSetup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** {@code fleetstream agent}. */
@Command(
    name = "agent",
    description = {
      "Watch and write one member from inside it, connecting only out, to Kafka.",
      "`fleetstream cluster add NAME --agent` prints a manifest that runs this."
    })
public final class AgentCommand extends SingleService {
  public static final int PORT = 8424;

  /** Where the manifest mounts it. */
  private static final String KEYSET = "/etc/fleetstream/keyset";

  @Option(
      names = "--cluster",
      required = true,
      paramLabel = "NAME",
      converter = Names.Resource.class,
      description = "The member's name in the fleet.")
  String cluster;

  @Option(
      names = "--cluster-uid",
      paramLabel = "UID",
      description = "Refuse to start in a cluster whose kube-system namespace has another UID.")
  @Nullable String clusterUid;

  @Option(
      names = "--keyset",
      paramLabel = "FILE",
      description = "A copy of the key that opens sealed Secrets. Default: " + KEYSET + ".")
  Path keyset = Path.of(KEYSET);

  @Option(
      names = "--heartbeat",
      paramLabel = "DURATION",
      converter = Heartbeat.class,
      description = "How often it reports. After three missed, it is Unreachable. Default: 20s.")
  Duration heartbeat = Duration.ofSeconds(20);

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The member's kubeconfig. Default: as kubectl, else the Pod's ServiceAccount.")
  @Nullable Path kubeconfig;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description = "The member's context. Default: the current one.")
  @Nullable String context;

  static final class Heartbeat implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      Duration every = new Times.Span().convert(text);
      if (every.toSeconds() < 1 || every.compareTo(Duration.ofHours(1)) > 0) {
        throw new TypeConversionException("\"" + text + "\" is not between 1s and 1h.");
      }
      return every;
    }
  }

  public AgentCommand(Terminal terminal) {
    super(terminal, PORT);
  }

  @Override
  Layout topics(KafkaSettings kafka) {
    return TopicSetup.require(kafka);
  }

  @Override
  void start(Node node, KafkaSettings kafka, DataFolder data) {
    Sealing sealing = sealing();
    ApiClient own = new ApiClient(Kubeconfig.own(kubeconfig, context));
    if (clusterUid != null
        && !clusterUid.equals(
            new Cluster("the member " + cluster, "Check --kubeconfig and --context.", own)
                .identify())) {
      throw new FleetstreamException(
          "the member %1$s is another cluster than this one. Run the agent there, or apply the manifest of `fleetstream cluster add %1$s --agent --replace` here."
              .formatted(cluster));
    }
    node.startAgent(kafka, cluster, own, sealing, heartbeat);
  }

  private Sealing sealing() {
    try {
      return Sealing.of(Files.readAllBytes(keyset), keyset.toString());
    } catch (IOException e) {
      throw FileFaults.cannot("read the --keyset " + keyset, e);
    }
  }
}
