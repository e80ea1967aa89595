package dev.fleetstream.decide.core;

import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.schemas.json.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Objects as JSON. Each is parsed once in a step, so callers share the tree and must not change it.
 */
public record JsonTable(Step step, ValueTable<Text> texts) {
  public @Nullable ObjectNode get(String id) {
    Text text = texts.get(id);
    return text == null ? null : step.parse(text.getValue());
  }

  public ObjectNode require(String id) {
    return step.parse(text(id));
  }

  /** A tree that the caller may change. */
  public ObjectNode copy(String id) {
    return Json.parseObject(text(id));
  }

  public String text(String id) {
    return texts.require(id).getValue();
  }

  public boolean has(String id) {
    return texts.get(id) != null;
  }

  public void put(String id, String json) {
    texts.put(id, new Text(json));
  }

  public void remove(String id) {
    texts.remove(id);
  }

  public void clear() {
    texts.clear();
  }

  public JsonTable under(String name) {
    return new JsonTable(step, texts.under(name));
  }
}
