package dev.fleetstream.kube.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Builds trees from the parser's events. An alias shares its anchor's node and is charged that
 * node's size, so a few lines that would expand to gigabytes are refused without expanding them.
 */
final class YamlDocuments {
  private static final List<String> TYPED_TAGS =
      List.of(Tag.INT.getValue(), Tag.FLOAT.getValue(), Tag.BOOL.getValue(), Tag.NULL.getValue());

  /** The parser's messages go on to quote the input, so only their beginnings are passed on. */
  private static final List<String> QUOTABLE_PROBLEMS =
      List.of(
          "mapping values are not allowed here",
          "mapping keys are not allowed here",
          "sequence entries are not allowed here",
          "could not find expected ':'",
          "found unexpected end of stream",
          "found unexpected document separator",
          "found unknown escape character",
          "found character '\\t(TAB)'",
          "expected ',' or ']'",
          "expected ',' or '}'");

  private record Anchored(JsonNode node, long bytes, long nodes, int height) {}

  private final InputErrors errors;
  private final ParseBudget budget;

  private final Parser parser;
  private final Map<String, Anchored> anchors = new HashMap<>();
  private int deepest;
  private int line = 1;

  YamlDocuments(InputErrors errors, ParseBudget budget, String text) {
    this.errors = errors;
    this.budget = budget;

    LoaderOptions options = new LoaderOptions();
    options.setCodePointLimit(Integer.MAX_VALUE);
    this.parser = new ParserImpl(new YamlText(errors, text), options);
  }

  List<Document> read() {
    List<Document> documents = new ArrayList<>();
    try {
      while (!parser.checkEvent(Event.ID.StreamEnd)) {
        if (parser.getEvent().is(Event.ID.DocumentStart)) {
          anchors.clear();
          Document document =
              new Document(parser.peekEvent().getStartMark().getLine() + 1, node(0, false));
          budget.endDocument(document);
          documents.add(document);
        }
      }
    } catch (MarkedYAMLException e) {
      String problem = Objects.toString(e.getProblem(), "");
      throw errors.fault(
          e.getProblemMark() == null ? line : e.getProblemMark().getLine() + 1,
          "invalid YAML: "
              + QUOTABLE_PROBLEMS.stream()
                  .filter(problem::startsWith)
                  .findFirst()
                  .orElse("check the indentation and quoting"));
    } catch (YAMLException | IllegalArgumentException e) {
      throw errors.fault(line, "invalid YAML");
    }
    return documents;
  }

  private JsonNode node(int depth, boolean holdsObjects) {
    NodeEvent event = (NodeEvent) parser.getEvent();
    line = event.getStartMark().getLine() + 1;
    if (event instanceof AliasEvent) {
      Anchored anchored = anchors.get(event.getAnchor());
      if (anchored == null) {
        throw errors.fault(line, "an alias (*) has no anchor (&) that ends before it");
      }
      charge(anchored.bytes(), anchored.nodes(), depth + anchored.height());
      return anchored.node();
    }
    long bytesBefore = budget.bytes();
    long nodesBefore = budget.nodes();
    int deepestBefore = deepest;
    deepest = depth;
    JsonNode node;
    if (event instanceof ScalarEvent scalar) {
      charge(scalar.getValue().length() + 1L, 1, depth);
      node = scalar(scalar);
    } else {
      charge(2, 1, depth + 1);
      node =
          event.is(Event.ID.MappingStart) ? mapping(depth + 1) : sequence(depth + 1, holdsObjects);
      parser.getEvent();
    }
    if (event.getAnchor() != null) {
      anchors.put(
          event.getAnchor(),
          new Anchored(
              node, budget.bytes() - bytesBefore, budget.nodes() - nodesBefore, deepest - depth));
    }
    deepest = Math.max(deepest, deepestBefore);
    return node;
  }

  private void charge(long bytes, long nodes, int depth) {
    deepest = Math.max(deepest, depth);
    budget.charge(line, bytes, nodes, depth);
  }

  private ArrayNode sequence(int depth, boolean holdsObjects) {
    ArrayNode items = Json.array();
    while (!parser.checkEvent(Event.ID.SequenceEnd)) {
      items.add(node(depth, false));
      if (holdsObjects) {
        budget.endItem();
      }
    }
    return items;
  }

  private ObjectNode mapping(int depth) {
    boolean named = false;
    ObjectNode map = Json.object();
    while (!parser.checkEvent(Event.ID.MappingEnd)) {
      boolean merge =
          parser.peekEvent() instanceof ScalarEvent scalar
              && scalar.getValue().equals("<<")
              && (scalar.getTag() == null
                  ? scalar.isPlain()
                  : scalar.getTag().equals(Tag.MERGE.getValue()));
      JsonNode key = node(depth, false);
      if (key.isContainer() || key.isNull()) {
        throw errors.fault(
            line, "a key must be text, a number or a boolean. Quote it, and any {{ }} or ${{ }}");
      }
      // kubectl keeps the last. The first object would then be pruned without a word.
      if (depth == 1 && key.asString().equals("metadata") && named) {
        throw errors.fault(line, "metadata is given twice. Is a --- missing between two objects?");
      }
      named |= key.asString().equals("metadata");
      if (merge) {
        merge(map, node(depth, false));
      } else {
        map.set(key.asString(), node(depth, key.asString().equals("items")));
      }
    }
    return map;
  }

  /** Unlike the YAML specification, kubectl lets a merge overwrite the keys written above it. */
  private void merge(ObjectNode map, JsonNode value) {
    JsonNode sources = value.isArray() ? value : Json.array().add(value);
    for (int index = sources.size() - 1; index >= 0; index--) {
      if (!(sources.get(index) instanceof ObjectNode source)) {
        throw errors.fault(line, "a merge key (<<) needs a map or a list of maps");
      }
      map.setAll(source);
    }
  }

  private JsonNode scalar(ScalarEvent scalar) {
    String tag = scalar.getTag();
    if (Tag.BINARY.getValue().equals(tag)) {
      return StringNode.valueOf(
          new String(Base64.getMimeDecoder().decode(scalar.getValue()), UTF_8));
    }
    if (tag == null ? !scalar.isPlain() : !TYPED_TAGS.contains(tag)) {
      return StringNode.valueOf(scalar.getValue());
    }
    JsonNode value = Scalars.resolve(scalar.getValue());
    if (tag != null && value.isString()) {
      throw errors.fault(line, "a value does not have the type that its tag (!!) names");
    }
    if (value.isDouble() && Double.isNaN(value.doubleValue())) {
      throw errors.fault(line, "Kubernetes has no infinite or undefined numbers. Quote the value");
    }
    return value;
  }
}
