package dev.fleetstream.sources.chart;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Reads the versions of one chart from an index.yaml. Of other charts it holds in memory only the
 * nodes that have a YAML anchor.
 */
public final class ChartIndex {
  public static final int LIMIT_BYTES = 4 * Limits.PLUGIN_BYTES;
  private static final int LIMIT_DEPTH = 100;

  public record Entry(String version, String digest, String url) {}

  private final Iterator<Event> events;
  private final List<String> wanted;
  private final Map<String, JsonNode> anchors = new HashMap<>();

  private ChartIndex(byte[] index, String chart) {
    events =
        new Parse(LoadSettings.builder().setCodePointLimit(LIMIT_BYTES).build())
            .parseInputStream(new ByteArrayInputStream(index))
            .iterator();
    wanted = List.of("entries", chart);
  }

  public static List<Entry> entries(byte[] index, String chart) {
    JsonNode root;
    try {
      root = new ChartIndex(index, chart).root();
    } catch (YamlEngineException e) {
      throw notAnIndex();
    }
    if (!root.has("entries")) {
      throw notAnIndex();
    }
    List<Entry> entries = new ArrayList<>();
    for (JsonNode listed : root.path("entries").path(chart)) {
      Entry entry =
          new Entry(
              Json.text(listed, "/version"),
              Json.text(listed, "/digest"),
              Json.text(listed, "/urls/0"));
      if (!entry.version().isEmpty() && !entry.url().isEmpty()) {
        entries.add(entry);
      }
    }
    if (entries.isEmpty()) {
      throw new FleetstreamException("the repository has no such chart. Check its name.");
    }
    return entries;
  }

  private JsonNode root() {
    while (events.hasNext()) {
      if (events.next() instanceof NodeEvent first) {
        return node(first, 0, true, false);
      }
    }
    return MissingNode.getInstance();
  }

  /**
   * Scalars stay text, and an alias shares its anchor's node.
   *
   * @param onTheWay it leads to the chart, or is part of it
   * @param inAnchor an alias may ask for it later
   */
  private JsonNode node(Event event, int depth, boolean onTheWay, boolean inAnchor) {
    if (depth > LIMIT_DEPTH || !(event instanceof NodeEvent start)) {
      throw notAnIndex();
    }
    if (start instanceof AliasEvent alias) {
      return anchors.getOrDefault(alias.getAlias().getValue(), MissingNode.getInstance());
    }
    boolean anchored = inAnchor || start.getAnchor().isPresent();
    JsonNode node;
    if (start instanceof ScalarEvent scalar) {
      node =
          scalar.isPlain() && List.of("null", "~").contains(scalar.getValue())
              ? MissingNode.getInstance()
              : StringNode.valueOf(scalar.getValue());
    } else {
      node =
          start instanceof MappingStartEvent
              ? mapping(depth, onTheWay, anchored)
              : sequence(depth, onTheWay, anchored);
    }
    start.getAnchor().ifPresent(anchor -> anchors.put(anchor.getValue(), node));
    return node;
  }

  private JsonNode sequence(int depth, boolean onTheWay, boolean inAnchor) {
    ArrayNode items = Json.array();
    for (Event event = events.next();
        !(event instanceof CollectionEndEvent);
        event = events.next()) {
      JsonNode item = node(event, depth + 1, onTheWay, inAnchor);
      if (onTheWay || inAnchor) {
        items.add(item);
      }
    }
    return items;
  }

  private JsonNode mapping(int depth, boolean onTheWay, boolean inAnchor) {
    ObjectNode map = Json.object();
    for (Event event = events.next();
        !(event instanceof CollectionEndEvent);
        event = events.next()) {
      String key = node(event, depth + 1, false, false).asString("");
      boolean leads = onTheWay && (depth >= wanted.size() || key.equals(wanted.get(depth)));
      JsonNode value = node(events.next(), depth + 1, leads, inAnchor || key.equals("<<"));
      if (key.equals("<<")) {
        merge(map, value);
      } else if (leads || inAnchor) {
        map.set(key, value);
      }
    }
    return map;
  }

  /** Only the keys that are read, or many merges of one large map would take all memory. */
  private void merge(ObjectNode map, JsonNode value) {
    for (JsonNode source : value.isArray() ? value : List.of(value)) {
      for (String key : List.of("version", "digest", "urls", wanted.get(0), wanted.get(1))) {
        if (source.has(key)) {
          map.putIfAbsent(key, source.get(key));
        }
      }
    }
  }

  private static FleetstreamException notAnIndex() {
    return new FleetstreamException(
        "index.yaml is not the index of a chart repository. Give the address that helm repo add takes.");
  }
}
