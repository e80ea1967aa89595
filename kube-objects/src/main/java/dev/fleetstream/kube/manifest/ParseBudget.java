package dev.fleetstream.kube.manifest;

import dev.fleetstream.schemas.Limits;
import tools.jackson.databind.JsonNode;

/**
 * Stops a parser at a limit, before its trees fill the heap. It leaves out quotes and escapes, so
 * the size of the JSON is checked again once an object is complete.
 */
final class ParseBudget {
  private final InputErrors errors;
  private long bytes;
  private long nodes;
  private long objectBytes;
  private long objectNodes;
  private int objects;

  /** Starts with what earlier inputs of the same plugin have taken. */
  ParseBudget(InputErrors errors, long bytes, long nodes) {
    this.errors = errors;
    this.bytes = bytes;
    this.nodes = nodes;
  }

  void charge(int line, long moreBytes, long moreNodes, int depth) {
    bytes += moreBytes;
    nodes += moreNodes;
    objectBytes += moreBytes;
    objectNodes += moreNodes;
    if (depth > Limits.NESTING) {
      throw errors.fault(line, "values are nested deeper than the limit of " + Limits.NESTING);
    }
    if (objectBytes > Limits.OBJECT_BYTES || objectNodes > Limits.OBJECT_NODES) {
      throw errors.objectTooLarge("line " + line);
    }
    if (bytes > Limits.PLUGIN_BYTES || nodes > Limits.PLUGIN_NODES) {
      throw errors.pluginTooLarge("line " + line);
    }
  }

  /** Call it after each of the "items", as a List may be larger than an object. */
  void endItem() {
    objectBytes = 0;
    objectNodes = 0;
  }

  void endDocument(Document document) {
    endItem();
    JsonNode tree = document.tree();
    if (!tree.isNull() && !tree.has("items") && ++objects > Limits.PLUGIN_OBJECTS) {
      throw errors.tooManyObjects("line " + document.line());
    }
  }

  long bytes() {
    return bytes;
  }

  long nodes() {
    return nodes;
  }
}
