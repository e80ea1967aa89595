package dev.fleetstream.reconciler.render;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.reconciler.render.Rendering.Desired;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.kube.ObjectRefs;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.PluginSpec.ImageRule;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Renders one plugin for one cluster: templates, then the namespace, patches and images. */
public final class Renderer {
  private final PluginSpec spec;
  private final Function<String, @Nullable ApiResource> served;
  private final Templates templates;
  private final Patches patches;
  private final Map<String, Desired> objects = new LinkedHashMap<>();
  private final SortedSet<String> apis = new TreeSet<>();
  private final SortedSet<String> awaited = new TreeSet<>();
  private long bytes;

  /**
   * Prepares one render.
   *
   * @param served finds an API by "apiVersion/Kind"
   */
  public Renderer(
      PluginSpec spec,
      Expressions expressions,
      Variables variables,
      Function<String, @Nullable ApiResource> served) {
    this.spec = spec;
    this.served = served;
    this.templates = new Templates(expressions, variables);
    this.patches =
        new Patches(requireNonNullElse(spec.patches(), List.of()), expressions, variables);
  }

  /**
   * Call it once.
   *
   * @param chunks gives the JSON of a chunk by its hash
   * @throws FleetstreamException naming the object and the field; there is no partial result
   */
  public Rendering render(List<ContentPart> content, UnaryOperator<String> chunks) {
    Images images = new Images(imageRules());
    for (ContentPart part : content) {
      for (JsonNode object : Json.parse(chunks.apply(part.getHash()))) {
        try {
          ObjectNode filled = (ObjectNode) (part.getTemplate() ? templates.fill(object) : object);
          ObjectNode patched = placed(patches.applyTo(placed(filled)));
          images.rewriteIn(patched);
          add(patched, false);
        } catch (FleetstreamException e) {
          String name = ObjectRefs.describe(ObjectRefs.of(object)).strip();
          throw new FleetstreamException(
              "%s in %s: %s".formatted(name, part.getOrigin(), e.getMessage()), e);
        }
      }
    }
    patches.checkThatNamedTargetsExist();
    addNamespace();
    return new Rendering(List.copyOf(objects.values()), apis, awaited);
  }

  private List<ImageRule> imageRules() {
    List<ImageRule> rules = new ArrayList<>();
    for (ImageRule rule : requireNonNullElse(spec.images(), List.<ImageRule>of())) {
      String where = "spec.images[" + rules.size() + "]";
      JsonNode filled = templates.fill(Json.object().set(where, Json.tree(rule))).get(where);
      if (!filled
          .valueStream()
          .allMatch(value -> value.isString() && !value.asString().isEmpty())) {
        throw new FleetstreamException(where + ": from and to must give text, not " + filled);
      }
      rules.add(Json.bind(filled, ImageRule.class));
    }
    return rules;
  }

  /** Discovery says whether a kind has a namespace, whatever its manifest says. */
  private ObjectNode placed(ObjectNode object) {
    Manifests.checkIdentity(object);
    ObjectRef ref = ObjectRefs.of(object);
    ApiResource api = served.apply(Identity.api(ref));
    ObjectNode metadata = (ObjectNode) object.get("metadata");
    if (api != null && !api.getNamespaced()) {
      metadata.remove("namespace");
    } else if (ref.getNamespace().isEmpty()) {
      metadata.put("namespace", requireNonNullElse(spec.namespace(), "default"));
    }
    return object;
  }

  private void add(ObjectNode object, boolean implicit) {
    ObjectRef ref = ObjectRefs.of(object);
    String api = Identity.api(ref);
    apis.add(api);
    ApiResource resource = served.apply(api);
    if (resource == null) {
      if (!object.at("/metadata/annotations").path(Marks.OPTIONAL).asString("").equals("true")) {
        awaited.add(api);
      }
      return;
    }
    Manifests.normalise(object);
    String manifest = Json.write(object);
    Manifests.checkSize(manifest);
    bytes += manifest.length();
    if (bytes > Limits.PLUGIN_BYTES) {
      throw new FleetstreamException("the rendered plugin is larger than the limit of 32 MiB");
    }
    Desired desired =
        new Desired(ref, resource.getResource(), manifest, implicit, Identity.isPruned(object));
    Desired earlier = objects.putIfAbsent(Identity.of(ref), desired);
    if (earlier != null && !implicit && !earlier.manifest().equals(manifest)) {
      throw new FleetstreamException(
          "the plugin has " + ObjectRefs.describe(ref) + " twice, with different content");
    }
  }

  private void addNamespace() {
    if (spec.namespace() != null) {
      ObjectNode namespace = Json.object().put("apiVersion", "v1").put("kind", "Namespace");
      namespace.putObject("metadata").put("name", spec.namespace());
      add(namespace, true);
    }
  }
}
