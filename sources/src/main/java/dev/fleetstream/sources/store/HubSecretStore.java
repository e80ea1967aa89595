package dev.fleetstream.sources.store;

import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.DataVersion;
import dev.fleetstream.schemas.wire.WireFormat;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Stores records of the hub topic in immutable Secrets on the hub, so that they outlast Kafka's
 * data. An item is an Avro container file, split into segments that each fit in a Secret. The first
 * segment is written last, and names the others. All methods block.
 */
public record HubSecretStore(ApiClient hub) {
  static final String TYPE = "fleetstream.dev/kept";
  private static final String MORE = "fleetstream.dev/more";

  /** The Avro container's metadata entry that holds the {@link DataVersion}. */
  private static final String VERSION_KEY = "fleetstream-version";

  static final int SEGMENT_BYTES = 900 << 10;
  public static final ApiPath SECRETS = ApiPath.SECRETS.in(WellKnownKeys.HUB_NAMESPACE);

  public HubSecretStore {
    hub = hub.withTimeout(Duration.ofSeconds(10));
  }

  public boolean contains(String plugin, String key) {
    return firstSegment(plugin, key).isPresent();
  }

  public Optional<List<HubEvent>> read(String plugin, String key) {
    return firstSegment(plugin, key).map(this::read);
  }

  /**
   * Returns the records that the hub has afterwards. Of two concurrent writers, both get the first
   * one's.
   */
  public List<HubEvent> save(String plugin, String key, List<HubEvent> records) {
    byte[] bytes = encode(records);
    String name = name(plugin, key);
    List<String> more = new ArrayList<>();
    String digest = Sha256.of(bytes).substring(0, 12);
    for (int at = SEGMENT_BYTES; at < bytes.length; at += SEGMENT_BYTES) {
      more.add(name + "-" + digest + "-" + more.size());
      put(plugin, more.get(more.size() - 1), bytes, at, List.of());
    }
    ObjectNode first = put(plugin, name, bytes, 0, more);
    return Arrays.equals(
            segment(first), Arrays.copyOf(bytes, Math.min(bytes.length, SEGMENT_BYTES)))
        ? records
        : read(first);
  }

  public void remove(String plugin, String key) {
    firstSegment(plugin, key)
        .ifPresent(
            first -> {
              delete(name(plugin, key));
              laterSegments(first).forEach(this::delete);
            });
  }

  void removeAllBut(String plugin, Set<String> keys) {
    List<String> kept = keys.stream().map(key -> name(plugin, key)).toList();
    RestoredSecrets restored = RestoredSecrets.on(hub);
    Futures.await(hub.list(new Query(SECRETS, WellKnownKeys.KEPT_FOR + "=" + label(plugin), true)))
        .stream()
        .filter(secret -> !restored.isRecentlyRestored(secret))
        .map(secret -> Json.text(secret, "/metadata/name"))
        .filter(name -> kept.stream().noneMatch(name::startsWith))
        .forEach(this::delete);
  }

  /**
   * Removes all that is kept for these plugins, once the hub has confirmed that they are gone.
   *
   * @param spared gets a Secret's metadata, and says whether to leave it
   */
  public void removePlugins(Predicate<String> plugins, Predicate<JsonNode> spared) {
    for (ObjectNode secret :
        Futures.await(hub.list(new Query(SECRETS, WellKnownKeys.KEPT_FOR, true)))) {
      String plugin = secret.at("/metadata/annotations").path(WellKnownKeys.PLUGINS).asString("");
      if (!plugin.isEmpty() && plugins.test(plugin) && !spared.test(secret) && !hasPlugin(plugin)) {
        delete(Json.text(secret, "/metadata/name"));
      }
    }
  }

  public boolean hasPlugin(String plugin) {
    return Futures.await(hub.find(ApiPath.of(FleetKind.PLUGIN).named(plugin))).isPresent();
  }

  private Optional<ObjectNode> firstSegment(String plugin, String key) {
    return Futures.await(hub.find(SECRETS.named(name(plugin, key))));
  }

  List<HubEvent> read(ObjectNode first) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.writeBytes(segment(first));
    laterSegments(first)
        .forEach(name -> bytes.writeBytes(segment(Futures.await(hub.get(SECRETS.named(name))))));
    WireFormat.trustGeneratedClasses();
    try (DataFileStream<HubEvent> file =
        new DataFileStream<>(
            new ByteArrayInputStream(bytes.toByteArray()),
            new SpecificDatumReader<>(HubEvent.class))) {
      DataVersion.requireKnown(
          file.getMeta(VERSION_KEY),
          "the hub's Secret "
              + WellKnownKeys.HUB_NAMESPACE
              + "/"
              + Json.text(first, "/metadata/name"));
      List<HubEvent> records = new ArrayList<>();
      file.forEach(records::add);
      return records;
    } catch (IOException | AvroRuntimeException e) {
      throw new FleetstreamException(
          "the hub's Secret %s/%s is damaged. Delete it"
              .formatted(WellKnownKeys.HUB_NAMESPACE, Json.text(first, "/metadata/name")),
          e);
    }
  }

  private ObjectNode put(String plugin, String name, byte[] bytes, int from, List<String> more) {
    ObjectNode secret =
        Json.object()
            .put("apiVersion", "v1")
            .put("kind", "Secret")
            .put("type", TYPE)
            .put("immutable", true);
    ObjectNode metadata = secret.putObject("metadata").put("name", name);
    metadata.putObject("labels").put(WellKnownKeys.KEPT_FOR, label(plugin));
    metadata
        .putObject("annotations")
        .put(WellKnownKeys.PLUGINS, plugin)
        .put(MORE, String.join(",", more))
        .put(RestoredSecrets.WRITTEN_ON, RestoredSecrets.on(hub).hub());
    secret
        .putObject("data")
        .put(
            "avro",
            Base64.getEncoder()
                .encodeToString(
                    Arrays.copyOfRange(bytes, from, Math.min(bytes.length, from + SEGMENT_BYTES))));
    return HubSetup.findOrCreate(hub, SECRETS.named(name), () -> secret);
  }

  public void delete(String name) {
    try {
      Futures.await(hub.delete(SECRETS.named(name), null, ApiClient.Propagation.Background));
    } catch (ApiException e) {
      if (!StatusException.hasCode(e, 404)) {
        throw e;
      }
    }
  }

  private static byte[] encode(List<HubEvent> records) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataFileWriter<HubEvent> file =
        new DataFileWriter<>(new SpecificDatumWriter<>(HubEvent.class))) {
      file.setMeta(VERSION_KEY, DataVersion.stamp())
          .setCodec(CodecFactory.deflateCodec(3))
          .create(HubEvent.getClassSchema(), bytes);
      for (HubEvent record : records) {
        file.append(record);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private static byte[] segment(JsonNode secret) {
    return Base64.getDecoder().decode(Json.text(secret, "/data/avro"));
  }

  /** Whether the Secret of this name holds the first segment of an item. */
  public static boolean isFirstSegment(String name) {
    return name.matches("kept-[0-9a-f]{24}");
  }

  private static Stream<String> laterSegments(JsonNode first) {
    return Arrays.stream(first.at("/metadata/annotations").path(MORE).asString("").split(",", -1))
        .filter(name -> !name.isEmpty());
  }

  /** The name of the Secret that holds an item's first segment. */
  public static String name(String plugin, String key) {
    return "kept-" + Sha256.of(plugin + "/" + key).substring(0, 24);
  }

  private static String label(String plugin) {
    return Sha256.of(plugin).substring(0, 16);
  }
}
