package dev.fleetstream.reconciler.render;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Patch;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** Applies a plugin's spec.patches to its own objects. */
final class Patches {
  private final List<Patch> patches;
  private final Expressions expressions;
  private final Variables variables;
  private final Set<Integer> matched = new HashSet<>();

  Patches(List<Patch> patches, Expressions expressions, Variables variables) {
    this.patches = patches;
    this.expressions = expressions;
    this.variables = variables;
  }

  ObjectNode applyTo(ObjectNode object) {
    ObjectNode result = object;
    for (int i = 0; i < patches.size(); i++) {
      if (patches.get(i).target().matches(result)) {
        matched.add(i);
        try {
          result = apply(patches.get(i), result);
        } catch (FleetstreamException e) {
          throw new FleetstreamException("spec.patches[" + i + "]: " + e.getMessage(), e);
        }
      }
    }
    return result;
  }

  /** A patch that names an object which is not there is a typo, or has outlived a rename. */
  void checkThatNamedTargetsExist() {
    for (int i = 0; i < patches.size(); i++) {
      Patch.Target target = patches.get(i).target();
      if (target.name() != null && !matched.contains(i)) {
        throw new FleetstreamException(
            "spec.patches[%d]: no object of this plugin matches the target %s"
                .formatted(i, Json.write(Json.tree(target))));
      }
    }
  }

  private ObjectNode apply(Patch patch, ObjectNode object) {
    Variables withObject = variables.withObject(object);
    if (patch.when() != null && !expressions.test(patch.when(), withObject)) {
      return object;
    }
    return Alteration.of(patch.merge(), patch.jsonPatch(), new Templates(expressions, withObject))
        .applyTo(object);
  }
}
