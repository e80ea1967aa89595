package dev.fleetstream.decide.render;

import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.cel.Templates;
import dev.fleetstream.decide.cel.Variables;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.ManifestPatch;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** Applies a plugin's spec.patches to its own objects. */
final class Patches {
  private final List<ManifestPatch> patches;
  private final Expressions expressions;
  private final Variables variables;
  private final Set<Integer> matched = new HashSet<>();

  Patches(List<ManifestPatch> patches, Expressions expressions, Variables variables) {
    this.patches = patches;
    this.expressions = expressions;
    this.variables = variables;
  }

  /** Empty if a patch removes the object. */
  Optional<ObjectNode> applyTo(ObjectNode object) {
    ObjectNode result = object;
    boolean removed = false;
    for (int i = 0; i < patches.size(); i++) {
      ManifestPatch patch = patches.get(i);
      if (!patch.target().matches(result)) {
        continue;
      }
      // Also after a removal, which may hold on some clusters only.
      matched.add(i);
      try {
        if (!removed
            && (patch.when() == null
                || expressions.test(patch.when(), variables.withObject(result)))) {
          removed = patch.removes();
          result = apply(patch, result);
        }
      } catch (FleetstreamException e) {
        throw new FleetstreamException("spec.patches[" + i + "]: " + e.getMessage(), e);
      }
    }
    return removed ? Optional.empty() : Optional.of(result);
  }

  /** A patch that names an object which is not there is a typo, or has outlived a rename. */
  void checkThatNamedTargetsExist() {
    for (int i = 0; i < patches.size(); i++) {
      ManifestPatch.Target target = patches.get(i).target();
      if (target.name() != null && !matched.contains(i)) {
        throw new FleetstreamException(
            "spec.patches[%d]: no object of this plugin matches the target %s"
                .formatted(i, Json.write(Json.tree(target))));
      }
    }
  }

  private ObjectNode apply(ManifestPatch patch, ObjectNode object) {
    Templates templates = new Templates(expressions, variables.withObject(object));
    return EvaluatedPatch.of(patch.merge(), patch.jsonPatch(), templates).applyTo(object);
  }
}
