package dev.fleetstream.sources.content;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import tools.jackson.databind.node.ObjectNode;

/** Reads the manifests in one ConfigMap or Secret. */
public final class HubSourceReader {
  private final HubSourceId id;
  private final Chunker chunker;
  private final ManifestReader reader = new ManifestReader();
  private int bytesLeft = Limits.PLUGIN_BYTES;

  public HubSourceReader(HubSourceId id, Chunker chunker) {
    this.id = id;
    this.chunker = chunker;
  }

  public SourceContent.Loaded read(ObjectNode source) {
    SourceContent.Loaded content = SourceContent.Loaded.NOTHING;
    for (Map.Entry<String, byte[]> value : values(source).entrySet()) {
      String origin = id + ", key " + value.getKey();
      byte[] bytes = value.getValue();
      byte[] text =
          GzipCompressorInputStream.matches(bytes, bytes.length) ? gunzip(origin, bytes) : bytes;
      bytesLeft -= text.length;
      if (bytesLeft < 0) {
        throw new FleetstreamException(
            "%s exceeds the limit of %s MiB after decompression"
                .formatted(id, Limits.PLUGIN_BYTES >> 20));
      }
      content = content.plus(chunker.split(origin, reader.next(origin, text)));
    }
    if (content.objects() == 0) {
      throw new FleetstreamException(
          id + " holds no objects; to remove its objects, take it out of spec.sources");
    }
    return content;
  }

  private SortedMap<String, byte[]> values(ObjectNode source) {
    SortedMap<String, byte[]> values = new TreeMap<>();
    boolean secret = id.kind() == HubSourceId.Kind.Secret;
    // Otherwise, whoever may write a plugin could copy any Secret off the hub.
    if (secret && !Json.text(source, "/type").equals(WellKnownKeys.MANIFESTS_SECRET_TYPE)) {
      throw new FleetstreamException(
          "%s cannot be a source, because its type is not %s"
              .formatted(id, WellKnownKeys.MANIFESTS_SECRET_TYPE));
    }
    if (!secret) {
      Json.strings(source.path("data"))
          .forEach((key, text) -> values.put(key, text.getBytes(UTF_8)));
    }
    Json.strings(source.path(secret ? "data" : "binaryData"))
        .forEach((key, text) -> values.put(key, Base64.getDecoder().decode(text)));
    return values;
  }

  private byte[] gunzip(String origin, byte[] bytes) {
    try (InputStream text = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
      return text.readNBytes(bytesLeft + 1);
    } catch (IOException e) {
      throw new FleetstreamException(origin + " is not valid gzip", e);
    }
  }
}
