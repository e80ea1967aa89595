package dev.fleetstream.cli.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.kube.manifest.ManifestWriter;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Packs objects into shards that are named after their content. Secrets go into Secrets, and the
 * rest into ConfigMaps.
 *
 * @param salt enters the names of Secrets, which are public, so that nobody can test a guessed
 *     password against them
 * @param readable whether a small plugin is kept as YAML text
 */
record Sharder(String plugin, String salt, boolean readable) {
  /** Before compression, so that a change to one object rarely moves the others. */
  private static final int TARGET_BYTES = 512 << 10;

  /** What a ConfigMap or Secret can hold. Only a single, large object comes near it. */
  private static final int CAPACITY = 1 << 20;

  List<Shard> pack(List<ObjectNode> objects) {
    List<Shard> shards = new ArrayList<>();
    for (List<ObjectNode> group : groups(objects.stream().filter(Sharder::isSecret).toList())) {
      shards.add(secret(group));
    }
    List<List<ObjectNode>> groups = groups(objects.stream().filter(it -> !isSecret(it)).toList());
    for (List<ObjectNode> group : groups) {
      shards.add(configMap(group, readable && groups.size() == 1));
    }
    return shards;
  }

  static boolean isSecret(ObjectNode object) {
    return Json.text(object, "/kind").equals("Secret");
  }

  private static List<List<ObjectNode>> groups(List<ObjectNode> objects) {
    List<List<ObjectNode>> groups = new ArrayList<>();
    int room = 0;
    for (ObjectNode object : objects) {
      int size = Json.write(object).getBytes(UTF_8).length + 1;
      if (size > room) {
        groups.add(new ArrayList<>());
        room = TARGET_BYTES;
      }
      groups.get(groups.size() - 1).add(object);
      room -= size;
    }
    return groups;
  }

  private Shard configMap(List<ObjectNode> group, boolean asText) {
    if (asText) {
      String text = ManifestWriter.write(group);
      if (text.getBytes(UTF_8).length <= TARGET_BYTES) {
        return new Shard(
            head("ConfigMap", text).set("data", Json.object().put("manifests.yaml", text)));
      }
    }
    String packed = compress(group);
    return new Shard(
        head("ConfigMap", packed)
            .set("binaryData", Json.object().put("manifests.json.gz", packed)));
  }

  private Shard secret(List<ObjectNode> group) {
    String packed = compress(group);
    ObjectNode secret =
        head("Secret", salt + packed).put("type", WellKnownKeys.MANIFESTS_SECRET_TYPE);
    if (!salt.isEmpty()) {
      secret.withObject("/metadata/annotations").put(Shard.SALT, salt);
    }
    return new Shard(secret.set("data", Json.object().put("manifests.json.gz", packed)));
  }

  private ObjectNode head(String kind, String content) {
    ObjectNode shard = Json.object().put("apiVersion", "v1").put("kind", kind);
    shard
        .putObject("metadata")
        .put("name", plugin + "-" + Sha256.of(content).substring(0, Shard.HASH_LENGTH))
        .put("namespace", WellKnownKeys.HUB_NAMESPACE)
        .putObject("labels")
        .put(WellKnownKeys.SHARD_OF, plugin);
    return shard.put("immutable", true);
  }

  /** Canonical JSON, so that comments and the order of keys make no new shard. In base64. */
  private static String compress(List<ObjectNode> group) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream gzip = new GZIPOutputStream(bytes)) {
      gzip.write(group.stream().map(Json::write).collect(joining("\n")).getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (bytes.size() > CAPACITY) {
      throw new FleetstreamException(
          "%s takes %d KiB even when compressed, and the hub's limit for a source is 1 MiB. Make it smaller."
              .formatted(ObjectRefs.describe(ObjectRefs.of(group.get(0))), bytes.size() >> 10));
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
