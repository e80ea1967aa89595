package dev.fleetstream.kube.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import java.io.ByteArrayInputStream;
import java.io.CharArrayWriter;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.yaml.snakeyaml.reader.UnicodeReader;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns YAML or JSON into the objects that kubectl would make of it. The inputs of one reader share
 * the limits of one plugin.
 */
public final class ManifestReader {
  private int count;
  private long size;
  private long nodes;
  private final Consumer<ObjectNode> completion;

  public ManifestReader() {
    this(object -> {});
  }

  /** Makes a reader that lets each object be completed before it is checked. */
  public ManifestReader(Consumer<ObjectNode> completion) {
    this.completion = completion;
  }

  /** Reads an input that stands alone. See {@link #next}. */
  public static List<ObjectNode> read(String origin, byte[] bytes) {
    return new ManifestReader().next(origin, bytes);
  }

  /**
   * The objects in order, with Lists flattened and empty documents left out.
   *
   * @throws FleetstreamException naming the origin and the line. It never quotes the input, which
   *     may hold a Secret.
   */
  public List<ObjectNode> next(String name, byte[] bytes) {
    Origin origin = new Origin(name);
    String text = withoutByteOrderMarks(decode(origin, bytes));
    List<ObjectNode> objects = new ArrayList<>();
    for (Document document : documentsUnlessEncrypted(origin, text)) {
      Optional<String> encrypted = Ciphertext.problem(document.tree());
      if (encrypted.isPresent()) {
        throw origin.fault(document.line(), encrypted.get());
      }
      if (!document.tree().isNull()) {
        collect(origin, "line " + document.line(), document.tree(), objects);
      }
    }
    // Aliases share their nodes until here.
    return objects.stream().map(ObjectNode::deepCopy).toList();
  }

  /** Reads a file of one map, such as a chart's values. It is empty if the file has none. */
  public static ObjectNode readMap(String name, byte[] bytes) {
    Origin origin = new Origin(name);
    return new ManifestReader()
        .documents(origin, withoutByteOrderMarks(decode(origin, bytes))).stream()
            .map(Document::tree)
            .filter(JsonNode::isObject)
            .map(ObjectNode.class::cast)
            .findFirst()
            .orElseGet(Json::object);
  }

  private static String decode(Origin origin, byte[] bytes) {
    if (bytes.length > Limits.PLUGIN_BYTES) {
      throw origin.fault("it is larger than the limit of " + (Limits.PLUGIN_BYTES >> 20) + " MiB");
    }
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytes))) {
      CharArrayWriter text = new CharArrayWriter(bytes.length);
      reader.transferTo(text);
      return text.toString();
    } catch (IOException e) {
      throw origin.fault("it is not UTF-8 text");
    }
  }

  /** Files that were joined into one stream each bring their own. */
  private static String withoutByteOrderMarks(String text) {
    return text.indexOf('\uFEFF') < 0 ? text : text.replaceAll("(?md)^\uFEFF+", "");
  }

  /** SOPS also writes env and INI files, whose syntax is not the fault to report. */
  private List<Document> documentsUnlessEncrypted(Origin origin, String text) {
    try {
      return documents(origin, text);
    } catch (FleetstreamException e) {
      throw Ciphertext.isIn(text)
          ? origin.fault("it is encrypted with SOPS. " + Ciphertext.REMEDY)
          : e;
    }
  }

  private List<Document> documents(Origin origin, String text) {
    if (!text.stripLeading().startsWith("{")) {
      return yaml(origin, text);
    }
    try {
      return parse(origin, budget -> JsonDocuments.read(origin, budget, text));
    } catch (JacksonException notJson) {
      // YAML in flow style starts with a brace too.
      try {
        return yaml(origin, text);
      } catch (FleetstreamException notYaml) {
        boolean meantAsJson = text.stripLeading().substring(1).stripLeading().startsWith("\"");
        throw meantAsJson && notJson.getLocation() != null
            ? origin.syntax(text, notJson.getLocation().getLineNr(), "invalid JSON")
            : notYaml;
      }
    }
  }

  private List<Document> yaml(Origin origin, String text) {
    return parse(origin, budget -> new YamlDocuments(origin, budget, text).read());
  }

  private List<Document> parse(Origin origin, Function<Budget, List<Document>> parser) {
    Budget budget = new Budget(origin, size, nodes);
    List<Document> documents = parser.apply(budget);
    nodes = budget.nodes();
    return documents;
  }

  private void collect(Origin origin, String place, JsonNode tree, List<ObjectNode> objects) {
    if (!(tree instanceof ObjectNode object)) {
      throw origin.fault(place + ": expected a Kubernetes object, with apiVersion and kind");
    }
    requireText(origin, place, object, "kind");
    JsonNode items = object.path("items");
    if (items.isArray() || items.isNull()) {
      for (int index = 0; index < items.size(); index++) {
        collect(origin, place + ", item " + (index + 1), typed(items.get(index), object), objects);
      }
      return;
    }
    completion.accept(object);
    requireText(origin, place, object, "apiVersion");
    requireText(origin, place, object, "metadata.name");
    checkMetadata(origin, place, object.path("metadata"));
    checkLimits(origin, place, object);
    objects.add(object);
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

  private static void requireText(Origin origin, String place, ObjectNode object, String field) {
    JsonNode value = object.at("/" + field.replace('.', '/'));
    if (needsQuotes(value)) {
      throw origin.fault(place + ": " + field + " must be text. Quote it");
    }
    if (!value.isString() || value.asString().isBlank()) {
      throw origin.fault(place + ": the object has no " + field);
    }
  }

  /** A namespace called "no", or a label "version: 1.0", would fail later and on every cluster. */
  private static void checkMetadata(Origin origin, String place, JsonNode metadata) {
    if (needsQuotes(metadata.path("namespace"))) {
      throw origin.fault(place + ": metadata.namespace must be text. Quote it");
    }
    for (String map : List.of("labels", "annotations")) {
      if (metadata.path(map).valueStream().anyMatch(ManifestReader::needsQuotes)) {
        throw origin.fault(
            place + ": metadata." + map + " must hold text. Quote its numbers and booleans");
      }
    }
  }

  private static boolean needsQuotes(JsonNode value) {
    return value.isNumber() || value.isBoolean();
  }

  private void checkLimits(Origin origin, String place, ObjectNode object) {
    int bytes = Json.write(object).getBytes(UTF_8).length;
    size += bytes;
    count++;
    if (bytes > Limits.OBJECT_BYTES) {
      throw origin.objectTooLarge(place);
    }
    if (size > Limits.PLUGIN_BYTES) {
      throw origin.pluginTooLarge(place);
    }
    if (count > Limits.PLUGIN_OBJECTS) {
      throw origin.tooManyObjects(place);
    }
  }
}
