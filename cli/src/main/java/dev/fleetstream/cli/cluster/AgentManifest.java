package dev.fleetstream.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.cli.run.RegistryOptions;
import dev.fleetstream.cli.shell.KafkaOptions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.kafka.RegistryAddress;
import dev.fleetstream.schemas.manifest.ManifestReader;
import dev.fleetstream.schemas.manifest.ManifestWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** What runs an agent in a member, and the flags that shape it. */
final class AgentManifest {
  private static final String NO_KAFKA = "kafka.invalid:9092";
  private static final String MOUNT = "/etc/fleetstream/";

  @Mixin KafkaOptions kafka;
  @Mixin RegistryOptions registry;

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "The agent's image, built from the Dockerfile. Default: fleetstream:VERSION.")
  @Nullable String image;

  /** Read before anything is written, so that a mistake changes nothing. */
  record Settings(Map<String, String> client, @Nullable RegistryAddress registry) {}

  Settings settings() {
    return new Settings(kafka.clientSettings(), registry.address());
  }

  /** The agent runs only in the cluster with that identity, or in any if it is null. */
  String write(String cluster, @Nullable String identity, Settings settings, byte[] keyset) {
    List<ObjectNode> objects = template();
    ObjectNode data = only(objects, "Secret").putObject("data");
    data.put("keyset", Base64.getEncoder().encodeToString(keyset));
    ObjectNode pod = only(objects, "Deployment").withObject("/spec/template");
    ObjectNode container = (ObjectNode) pod.at("/spec/containers/0");
    container.put("image", image());
    ArrayNode arguments = container.putArray("args").add("agent");
    Stream.of(
            "--cluster=" + cluster,
            "--kafka=" + requireNonNullElse(kafka.servers(), NO_KAFKA),
            "--topic-prefix=" + kafka.prefix(),
            "--keyset=" + MOUNT + "keyset",
            "--data-dir=/tmp/agent",
            "--bind=0.0.0.0")
        .forEach(arguments::add);
    if (identity != null) {
      arguments.add("--cluster-uid=" + identity);
    }
    if (!settings.client().isEmpty()) {
      data.put("kafka.properties", base64(properties(settings.client())));
      arguments.add("--kafka-config=" + MOUNT + "kafka.properties");
    }
    RegistryAddress address = settings.registry();
    if (address != null) {
      arguments.add("--schema-registry=" + address.url());
      if (address.login() != null) {
        data.put("registry-login", base64(address.login()));
      }
    }
    // The agent reads these once, so a change of them has to replace its Pod.
    pod.withObject("/metadata/annotations").put("fleetstream.dev/settings", Sha256.of(data));
    return ManifestWriter.write(objects);
  }

  /** What the user has to know, or still has to do. */
  List<String> advice(Settings settings) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "Apply this manifest in the member, and keep it secret: it holds the key to all sealed Secrets, and an agent is trusted with the whole fleet.");
    if (kafka.servers() == null) {
      lines.add(
          "First replace "
              + NO_KAFKA
              + " with Kafka's address as the member reaches it, or pass --kafka.");
    }
    if (image == null) {
      lines.add(
          "It names the image " + image() + ". Pass --image for one that the member can pull.");
    }
    settings.client().keySet().stream()
        .filter(key -> key.endsWith(".location"))
        .sorted()
        .forEach(
            key ->
                lines.add(
                    "The file of "
                        + key
                        + " is not in it. Mount that yourself, or give the certificates inline, as PEM."));
    return lines;
  }

  private String image() {
    String release = AgentManifest.class.getPackage().getImplementationVersion();
    return requireNonNullElse(image, "fleetstream:" + requireNonNullElse(release, "latest"));
  }

  private static List<ObjectNode> template() {
    try (InputStream yaml = requireNonNull(AgentManifest.class.getResourceAsStream("agent.yaml"))) {
      return ManifestReader.read("agent.yaml", yaml.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ObjectNode only(List<ObjectNode> objects, String kind) {
    return objects.stream()
        .filter(it -> Json.text(it, "/kind").equals(kind))
        .findFirst()
        .orElseThrow();
  }

  /** Sorted, and without the date that Properties writes, so that each run prints the same. */
  private static String properties(Map<String, String> settings) {
    Properties properties = new Properties();
    properties.putAll(settings);
    StringWriter text = new StringWriter();
    try {
      properties.store(text, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString().lines().skip(1).sorted().collect(Collectors.joining("\n", "", "\n"));
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
