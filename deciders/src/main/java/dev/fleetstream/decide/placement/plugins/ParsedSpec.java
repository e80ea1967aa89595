package dev.fleetstream.decide.placement.plugins;

import com.google.common.base.Suppliers;
import dev.fleetstream.avro.Edition;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.Rollout;
import dev.fleetstream.schemas.revision.RevisionSpecs;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.databind.node.ObjectNode;

/** A plugin's spec, of which each form is worked out when it is first needed, and only once. */
public final class ParsedSpec {
  /** The fields that only placement reads. */
  private static final List<String> NOT_FOR_RECONCILE =
      List.of(
          "installStrategy",
          "parameters",
          "overrides",
          "sources",
          "paused",
          "serviceAccount",
          "deletionPolicy",
          "maxRemovals",
          "dependsOn",
          "rollout");

  private final ObjectNode json;
  private final Supplier<PluginSpec> bound;
  private final Supplier<Optional<Rollout>> rollout;
  private final Supplier<String> forReconcile;
  private final Map<String, ParsedSpec> byEdition = new HashMap<>();

  ParsedSpec(ObjectNode json) {
    this.json = json;
    this.bound = Suppliers.memoize(() -> Json.bind(json, PluginSpec.class));
    this.rollout =
        Suppliers.memoize(
            () ->
                Optional.ofNullable(json.get("rollout"))
                    .map(tree -> Json.bind(tree, Rollout.class)));
    this.forReconcile =
        Suppliers.memoize(() -> Json.write(json.deepCopy().remove(NOT_FOR_RECONCILE)));
  }

  /** For reading only. */
  public ObjectNode json() {
    return json;
  }

  public PluginSpec bound() {
    return bound.get();
  }

  /** It can be read even if the rest of the spec cannot be bound. */
  public Optional<Rollout> rollout() {
    return rollout.get();
  }

  /** The JSON that goes into an assignment. */
  public String forReconcile() {
    return forReconcile.get();
  }

  /** This spec, with the fields that belong to a revision taken from that revision. */
  public ParsedSpec at(Edition edition) {
    return byEdition.computeIfAbsent(
        edition.getHash(),
        hash -> {
          ObjectNode combined = RevisionSpecs.specWith(json, edition);
          return combined.equals(json) ? this : new ParsedSpec(combined);
        });
  }
}
