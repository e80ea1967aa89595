package dev.fleetstream.decide.render;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.cel.Templates;
import dev.fleetstream.decide.cel.Variables;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.PluginSpec.ImageRule;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * All that goes into one plugin on one cluster, besides its content.
 *
 * @param served finds an API by "apiVersion/Kind"
 */
public record RenderInputs(
    String plugin,
    PluginSpec spec,
    Expressions expressions,
    Variables variables,
    Metadata inherited,
    Function<String, @Nullable ApiResource> served) {

  public RenderInputs withObject(JsonNode object) {
    return new RenderInputs(
        plugin, spec, expressions, variables.withObject(object), inherited, served);
  }

  public Templates templates() {
    return new Templates(expressions, variables);
  }

  /** The namespace of the objects that name none. */
  public String namespace() {
    return requireNonNullElse(spec.namespace(), "default");
  }

  public List<ImageRule> imageRules() {
    List<ImageRule> rules = new ArrayList<>();
    for (ImageRule rule : requireNonNullElse(spec.images(), List.<ImageRule>of())) {
      String where = "spec.images[" + rules.size() + "]";
      JsonNode filled = templates().fill(Json.object().set(where, Json.tree(rule))).get(where);
      if (!filled
          .valueStream()
          .allMatch(value -> value.isString() && !value.asString().isEmpty())) {
        throw new FleetstreamException(where + ": from and to must give text, not " + filled);
      }
      rules.add(Json.bind(filled, ImageRule.class));
    }
    return rules;
  }
}
