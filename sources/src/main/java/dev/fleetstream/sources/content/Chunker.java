package dev.fleetstream.sources.content;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.template.SecretCall;
import dev.fleetstream.schemas.wire.RecordSize;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.node.ObjectNode;

/** Seals objects and cuts them into chunks. Equal objects give equal chunks. */
public record Chunker(Sealing sealing, boolean template) {
  private static final int CHUNK_OBJECTS = 100;
  private static final int CHUNK_BYTES = 512 << 10;

  public SourceContent.Loaded split(String origin, List<ObjectNode> objects) {
    List<SourceContent.SealedChunk> chunks = new ArrayList<>();
    List<String> chunk = new ArrayList<>();
    Set<String> calls = new TreeSet<>();
    long total = 0;
    int chunkBytes = 0;
    for (ObjectNode object : objects) {
      ObjectNode sealed = seal(origin, object);
      if (template) {
        SecretCall.in(sealed).forEach(calls::add);
      }
      String text = Json.write(sealed);
      if (!RecordSize.fits(text)) {
        throw new FleetstreamException(
            "%s: %s exceeds the limit of %s MiB once it is sealed"
                .formatted(
                    origin,
                    ObjectRefs.describe(ObjectRefs.of(object)),
                    RecordSize.TEXT_BYTES >> 20));
      }
      int bytes = text.getBytes(UTF_8).length;
      if (chunk.size() == CHUNK_OBJECTS || (!chunk.isEmpty() && chunkBytes + bytes > CHUNK_BYTES)) {
        chunks.add(chunk(origin, chunk));
        chunk.clear();
        chunkBytes = 0;
      }
      chunk.add(text);
      chunkBytes += bytes;
      total += bytes;
    }
    if (!chunk.isEmpty()) {
      chunks.add(chunk(origin, chunk));
    }
    return new SourceContent.Loaded(chunks, objects.size(), total, List.copyOf(calls));
  }

  private ObjectNode seal(String origin, ObjectNode object) {
    try {
      return sealing.seal(object, template);
    } catch (FleetstreamException e) {
      throw new FleetstreamException(origin + ": " + e.getMessage(), e);
    }
  }

  private SourceContent.SealedChunk chunk(String origin, List<String> objects) {
    String text = "[" + String.join(",", objects) + "]";
    return new SourceContent.SealedChunk(
        new ContentPart(Sha256.of(text), template, origin, null, false, List.of()), text);
  }
}
