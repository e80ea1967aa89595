package dev.fleetstream.schemas.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import org.yaml.snakeyaml.reader.UnicodeReader;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Turns YAML or JSON into the objects that kubectl would make of it. */
public final class ManifestReader {
  private final Origin origin;
  private final List<ObjectNode> objects = new ArrayList<>();
  private long size;

  private ManifestReader(Origin origin) {
    this.origin = origin;
  }

  /**
   * The objects in order, with Lists flattened and empty documents left out.
   *
   * @throws FleetstreamException naming the origin and the line. It never quotes the input, which
   *     may hold a Secret.
   */
  public static List<ObjectNode> read(String origin, byte[] bytes) {
    ManifestReader reader = new ManifestReader(new Origin(origin));
    for (Document document : reader.documents(reader.decode(bytes))) {
      if (!document.tree().isNull()) {
        reader.collect("line " + document.line(), document.tree());
      }
    }
    return List.copyOf(reader.objects);
  }

  private String decode(byte[] bytes) {
    if (bytes.length > Limits.PLUGIN_BYTES) {
      throw origin.fault("it is larger than the limit of " + (Limits.PLUGIN_BYTES >> 20) + " MiB");
    }
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytes))) {
      StringWriter text = new StringWriter(bytes.length);
      reader.transferTo(text);
      return text.toString();
    } catch (IOException e) {
      throw origin.fault("it is not UTF-8 text");
    }
  }

  private List<Document> documents(String text) {
    if (!text.stripLeading().startsWith("{")) {
      return new YamlDocuments(origin, text).read();
    }
    try {
      return JsonDocuments.read(origin, text);
    } catch (JacksonException notJson) {
      // YAML in flow style starts with a brace too.
      try {
        return new YamlDocuments(origin, text).read();
      } catch (FleetstreamException notYaml) {
        boolean meantAsJson = text.stripLeading().substring(1).stripLeading().startsWith("\"");
        throw meantAsJson && notJson.getLocation() != null
            ? origin.fault(notJson.getLocation().getLineNr(), "invalid JSON")
            : notYaml;
      }
    }
  }

  private void collect(String place, JsonNode tree) {
    if (!(tree instanceof ObjectNode object)) {
      throw origin.fault(place + ": expected a Kubernetes object, with apiVersion and kind");
    }
    requireText(place, object, "kind");
    JsonNode items = object.path("items");
    if (items.isArray() || items.isNull()) {
      for (int index = 0; index < items.size(); index++) {
        collect(place + ", item " + (index + 1), typed(items.get(index), object));
      }
      return;
    }
    requireText(place, object, "apiVersion");
    requireText(place, object, "metadata.name");
    checkLimits(place, object);
    objects.add(object.deepCopy());
  }

  /** The items of a list from the API server, such as a PodList, do not repeat their type. */
  private static JsonNode typed(JsonNode item, ObjectNode list) {
    if (item instanceof ObjectNode object && !item.has("kind") && !item.has("apiVersion")) {
      return Json.object()
          .put("apiVersion", Json.text(list, "/apiVersion"))
          .put("kind", Json.text(list, "/kind").replaceFirst("List$", ""))
          .setAll(object);
    }
    return item;
  }

  private void requireText(String place, ObjectNode object, String field) {
    JsonNode value = object.at("/" + field.replace('.', '/'));
    if (value.isNumber() || value.isBoolean()) {
      throw origin.fault(place + ": " + field + " must be text. Quote it");
    }
    if (!value.isString() || value.asString().isBlank()) {
      throw origin.fault(place + ": the object has no " + field);
    }
  }

  private void checkLimits(String place, ObjectNode object) {
    int bytes = Json.write(object).getBytes(UTF_8).length;
    size += bytes;
    if (bytes > Limits.OBJECT_BYTES) {
      throw origin.fault(
          place + ": the object exceeds the limit of " + (Limits.OBJECT_BYTES >> 20) + " MiB");
    }
    if (size > Limits.PLUGIN_BYTES) {
      throw origin.fault(
          place + ": the objects exceed the limit of " + (Limits.PLUGIN_BYTES >> 20) + " MiB");
    }
    if (objects.size() >= Limits.PLUGIN_OBJECTS) {
      throw origin.fault(
          place + ": there are more objects than the limit of " + Limits.PLUGIN_OBJECTS);
    }
  }
}
