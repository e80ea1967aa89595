package dev.fleetstream.decide.drift;

import dev.fleetstream.avro.state.DriftRules;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.fields.FieldHolders.Holder;
import dev.fleetstream.kube.fields.FieldPatterns;
import dev.fleetstream.kube.fields.FieldPatterns.Match;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Changes a manifest so that applying it leaves some live values as they are. Such a field is left
 * out where the server merges field by field, and takes the live value where it does not.
 */
public final class ForeignFields {
  private static final Set<String> IDENTITY =
      Set.of("/apiVersion", "/kind", "/metadata/name", "/metadata/namespace");

  /** The server merges these by key, even if no managedFields say so. */
  private static final Set<String> MAPS =
      Set.of("/metadata", "/metadata/labels", "/metadata/annotations");

  private final ObjectNode manifest;
  private final JsonNode live;
  private final List<String> fields = new ArrayList<>();
  private final boolean hasData;
  private final JsonNode stringData;
  private boolean versionBound;

  /** Call {@link #finish} before the manifest is used. */
  public ForeignFields(ObjectNode manifest, JsonNode live) {
    this.manifest = manifest;
    this.live = live;
    boolean secret = Placeholders.isCore(manifest, "Secret");
    this.hasData =
        (secret || Placeholders.isCore(manifest, "ConfigMap"))
            && (manifest.path("data").isObject() || !manifest.hasNonNull("data"));
    // The server keeps no stringData, so its keys are judged as those of data.
    this.stringData = secret && hasData ? manifest.path("stringData") : Json.object();
    if (hasData) {
      ObjectNode data = manifest.withObjectProperty("data");
      stringData.propertyNames().forEach(key -> data.set(key, stringData.get(key)));
    }
  }

  /**
   * Leaves what drift.ignore covers and others hold, and keeps such values as the manifest drops.
   * Returns whether there was any.
   *
   * @param inDoubt others may also have set what nobody holds, or what is in a list that we hold
   */
  public boolean leaveIgnored(DriftRules rules, boolean inDoubt) {
    int before = fields.size();
    FieldPatterns paths = new FieldPatterns(IgnoreRules.paths(rules, live));
    new Rule(paths, rules.getManagers(), inDoubt).visitParts(Match.ROOT);
    paths.find(live, manifest, Match.ROOT).forEach(this::keepIfDropped);
    return fields.size() > before;
  }

  /** Leaves the placeholders that others have filled. A value of our own is emptied. */
  public void leaveFilled(List<JsonPointer> placeholders) {
    List<String> paths = new ArrayList<>();
    for (JsonPointer field : placeholders) {
      if (live.at(field).asString("").isEmpty()) {
        // The fingerprint shows that it has been filled meanwhile only if we hold it.
        versionBound |= FieldHolders.of(live, field).stream().noneMatch(Holder::isFleetstream);
      } else if (Placeholders.mayStay(live, field)) {
        paths.add(field.toString());
      }
    }
    if (!paths.isEmpty()) {
      new Rule(new FieldPatterns(paths), List.of(), true).visitParts(Match.ROOT);
    }
  }

  /** Returns the fields that were left, as JSON Pointers. */
  public List<String> finish() {
    if (hasData) {
      ObjectNode data = manifest.withObjectProperty("data");
      for (String key : List.copyOf(stringData.propertyNames())) {
        if (stringData.get(key).equals(data.get(key))) {
          data.remove(key);
        } else {
          ((ObjectNode) stringData).remove(key);
        }
      }
      if (data.isEmpty()) {
        manifest.remove("data");
      }
    }
    return fields;
  }

  /** Whether the result holds for this resourceVersion only, and not for all of its fingerprint. */
  public boolean isVersionBound() {
    return versionBound;
  }

  private final class Rule {
    private final FieldPatterns paths;
    private final List<String> managers;
    private final boolean inDoubt;

    Rule(FieldPatterns paths, List<String> managers, boolean inDoubt) {
      this.paths = paths;
      this.managers = managers;
      this.inDoubt = inDoubt;
    }

    void visitParts(Match field) {
      JsonNode ours = manifest.at(field.inManifest());
      if (!ours.isArray()) {
        List.copyOf(ours.propertyNames()).forEach(key -> visit(field.key(key), false));
        return;
      }
      List<String> keys = FieldHolders.mergeKeys(live, field.inObject());
      List<Integer> places = FieldPatterns.livePositions(ours, live, field.inObject());
      for (int i = 0; i < ours.size(); i++) {
        Match item = field.item(i, places.get(i));
        List.copyOf(ours.get(i).propertyNames())
            .forEach(key -> visit(item.key(key), keys.contains(key)));
      }
    }

    private void visit(Match field, boolean mergeKey) {
      if (live.at(field.inObject()).isMissingNode()
          || IDENTITY.contains(field.inManifest().toString())) {
        return;
      }
      List<Holder> holders = FieldHolders.of(live, field.inObject());
      boolean ours = holders.stream().anyMatch(Holder::isFleetstream);
      boolean theirs = !holders.stream().allMatch(Holder::isFleetstream);
      // Even a key that is added would change a map or list that is all theirs.
      boolean allTheirs =
          (theirs || inDoubt)
              && !ours
              && paths.covers(field.inManifest())
              && !MAPS.contains(field.inManifest().toString());
      if (!allTheirs
          && manifest.at(field.inManifest()).isContainer()
          && isMerged(field.inObject())) {
        visitParts(field);
        return;
      }
      if (!paths.covers(field.inManifest())
          && holders.stream().map(Holder::manager).noneMatch(managers::contains)) {
        if (theirs || inDoubt) {
          for (Match part : paths.find(live, manifest, field)) {
            versionBound |= copy(part) && !ours;
          }
        }
      } else if (theirs || (inDoubt && !ours)) {
        if (mergeKey) {
          copy(field);
        } else {
          omit(field);
          // If they let go of it first, it would go with our hold.
          versionBound |= ours;
        }
      }
    }
  }

  private boolean isMerged(JsonPointer field) {
    String path = field.toString();
    return MAPS.contains(path)
        || (hasData && (path.equals("/data") || path.equals("/binaryData")))
        || FieldHolders.isHeldInParts(live, field);
  }

  /** A value that only we hold would fall back to its default once the manifest drops it. */
  private void keepIfDropped(Match field) {
    List<Holder> holders = FieldHolders.of(live, field.inObject());
    if (live.at(field.inObject()).isValueNode()
        && manifest.at(field.inManifest()).isMissingNode()
        && manifest.at(field.inManifest().head()).isObject()
        && !holders.isEmpty()
        && holders.stream().allMatch(holder -> holder.isFleetstream() && holder.exactly())) {
      copy(field);
    }
  }

  private void omit(Match field) {
    ((ObjectNode) manifest.at(field.inManifest().head()))
        .remove(field.inManifest().last().getMatchingProperty());
    fields.add(field.inManifest().toString());
  }

  /** Returns false if the field is in a list item that the manifest does not have. */
  private boolean copy(Match field) {
    JsonPointer head = field.inManifest().head();
    JsonNode value = live.at(field.inObject());
    JsonNode parent = manifest.at(head);
    if (parent.isMissingNode()) {
      parent = addContainer(new Match(head, field.inObject().head()));
    }
    JsonPointer last = field.inManifest().last();
    if (parent instanceof ObjectNode map) {
      map.set(last.getMatchingProperty(), value);
    } else if (parent instanceof ArrayNode list && list.has(last.getMatchingIndex())) {
      list.set(last.getMatchingIndex(), value);
    } else if (parent instanceof ArrayNode list) {
      list.add(value);
    } else {
      return false;
    }
    fields.add(field.inManifest().toString());
    return true;
  }

  /** Adds an empty map, or list, like the live one, and the maps that lead to it. */
  private JsonNode addContainer(Match field) {
    JsonNode found = manifest.at(field.inManifest());
    if (found.isMissingNode()
        && addContainer(new Match(field.inManifest().head(), field.inObject().head()))
            instanceof ObjectNode parent) {
      String key = field.inManifest().last().getMatchingProperty();
      return live.at(field.inObject()).isArray() ? parent.putArray(key) : parent.putObject(key);
    }
    return found;
  }
}
