package dev.fleetstream.decide.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.decide.cel.Templates;
import dev.fleetstream.decide.render.Rendering.Desired;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.manifest.Ciphertext;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.revision.ContentParts;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Renders one plugin for one cluster: templates, then the namespace, patches and images. */
public final class Renderer {
  private final RenderInputs inputs;
  private final PluginSpec spec;
  private final Templates templates;
  private final Map<String, Desired> objects = new LinkedHashMap<>();
  private final SortedSet<String> apis = new TreeSet<>();
  private final SortedSet<String> awaited = new TreeSet<>();
  private final List<Rendering.Unserved> unserved = new ArrayList<>();
  private final List<Rendering.HelmHookObject> hooks = new ArrayList<>();
  private long bytes;

  public Renderer(RenderInputs inputs) {
    this.inputs = inputs;
    this.spec = inputs.spec();
    this.templates = inputs.templates();
  }

  /** Adds an object that Fleetstream makes on the plugin's behalf. */
  public void include(ObjectNode object) {
    add(withNamespace(object, "default"), false, null);
  }

  /** Notes that the plugin uses an "apiVersion/Kind". Returns it if it is served. */
  public @Nullable ApiResource use(String api, boolean optional) {
    apis.add(api);
    ApiResource resource = inputs.served().apply(api);
    if (resource == null && !optional) {
      awaited.add(api);
    }
    return resource;
  }

  /**
   * Renders what a hook makes for one parent, in place of {@link #render}.
   *
   * @throws FleetstreamException naming the item and the field
   */
  public Rendering renderChildren(
      List<ObjectNode> resources, String namespace, Metadata propagated) {
    Images images = new Images(inputs.imageRules());
    for (int i = 0; i < resources.size(); i++) {
      try {
        ObjectNode child = withNamespace((ObjectNode) templates.fill(resources.get(i)), namespace);
        propagated.addTo(child);
        images.rewriteIn(child);
        add(child, false, null);
      } catch (FleetstreamException e) {
        throw new FleetstreamException("resources[" + i + "]: " + e.getMessage(), e);
      }
    }
    return result();
  }

  /**
   * Call it once.
   *
   * @param chunks gives the JSON of a chunk by its hash
   * @throws FleetstreamException naming the object and the field; there is no partial result
   */
  public Rendering render(List<ContentPart> content, UnaryOperator<String> chunks) {
    checkHealthRules();
    Images images = new Images(inputs.imageRules());
    Patches patches =
        new Patches(
            requireNonNullElse(spec.patches(), List.of()),
            inputs.expressions(),
            inputs.variables());
    String namespace = inputs.namespace();
    for (ContentPart part : content) {
      for (JsonNode object : ContentParts.objects(part, chunks.apply(part.getHash()))) {
        try {
          ObjectNode filled = (ObjectNode) (part.getTemplate() ? templates.fill(object) : object);
          ObjectNode patched = patches.applyTo(withNamespace(filled, namespace)).orElse(null);
          if (patched == null) {
            continue;
          }
          images.rewriteIn(withNamespace(patched, namespace));
          add(patched, false, part.getRelease() == null ? null : part);
        } catch (FleetstreamException e) {
          String name = ObjectRefs.describe(ObjectRefs.of(object)).strip();
          throw new FleetstreamException(
              "%s in %s: %s".formatted(name, part.getOrigin(), e.getMessage()), e);
        }
      }
    }
    patches.checkThatNamedTargetsExist();
    if (objects.size() + hooks.size() > Limits.PLUGIN_OBJECTS
        && content.stream().anyMatch(part -> part.getRelease() != null)) {
      throw new FleetstreamException(
          "the rendered plugin has more objects than the limit of " + Limits.PLUGIN_OBJECTS);
    }
    addNamespace();
    return result();
  }

  private Rendering result() {
    return new Rendering(List.copyOf(objects.values()), apis, awaited, unserved, hooks);
  }

  /** Discovery says whether a kind has a namespace, whatever its manifest says. */
  private ObjectNode withNamespace(ObjectNode object, String namespace) {
    Manifests.checkIdentity(object);
    ObjectRef ref = ObjectRefs.of(object);
    ApiResource api = inputs.served().apply(Identity.api(ref));
    ObjectNode metadata = (ObjectNode) object.get("metadata");
    if (api != null && !api.getNamespaced()) {
      metadata.remove("namespace");
    } else if (ref.getNamespace().isEmpty()) {
      metadata.put("namespace", namespace);
    }
    return object;
  }

  private void add(ObjectNode object, boolean implicit, @Nullable ContentPart chart) {

    ObjectRef ref = ObjectRefs.of(object);
    // Helm installs crds/ before any Helm hook, and ignores Helm hook annotations there.
    HelmHook hook = chart == null || chart.getCrds() ? null : HelmHook.of(object);
    if (chart != null && hook != null) {
      addHelmHook(object, chart, hook);
      return;
    }
    ApiResource resource = use(Identity.api(ref), Identity.isOptional(object));
    if (resource == null) {
      unserved.add(new Rendering.Unserved(ref, Identity.isOptional(object)));
    } else {
      Desired desired = toDesired(object, resource, implicit, chart);
      Desired earlier = objects.putIfAbsent(Identity.of(ref), desired);
      if (earlier == null || implicit || desired.isChartCrd()) {
        // As under Helm, the first of the copies under crds/ counts.
        return;
      }
      if (earlier.isChartCrd()) {
        objects.put(Identity.of(ref), desired);
      } else if (!earlier.manifest().equals(desired.manifest())) {
        throw new FleetstreamException(
            "the plugin has " + ObjectRefs.describe(ref) + " twice, with different content");
      }
    }
  }

  /**
   * A Helm hook that runs only on rollback or deletion does not delay an install if its API is not
   * served.
   */
  private void addHelmHook(ObjectNode object, ContentPart chart, HelmHook hook) {
    if (hook.events().isEmpty()) {
      return;
    }
    ObjectRef ref = ObjectRefs.of(object);
    boolean optional = Identity.isOptional(object);
    boolean needed = hook.runsOn("install") || hook.runsOn("upgrade");
    ApiResource resource = use(Identity.api(ref), optional || !needed);
    if (resource == null && needed) {
      unserved.add(new Rendering.Unserved(ref, optional));
    }
    if (resource != null || !optional) {
      hooks.add(
          new Rendering.HelmHookObject(
              ref,
              requireNonNull(chart.getRelease()),
              hook,
              resource == null ? null : toDesired(object, resource, false, chart)));
    }
  }

  private Desired toDesired(
      ObjectNode object, ApiResource resource, boolean implicit, @Nullable ContentPart chart) {
    ObjectRef ref = ObjectRefs.of(object);
    PodShape.check(object);
    Manifests.normalise(object);
    // Hashing writes JSON too, and the writer has a depth limit of its own.
    Manifests.checkNesting(object, 1);
    String hash = (implicit ? Identity.IMPLICIT : "") + Sha256.of(object).substring(0, 32);
    inputs.inherited().addTo(object);
    String manifest = Manifests.write(object);
    // Sources were checked when they were read, but not a cluster's parameters.
    Optional<String> encrypted =
        Ciphertext.isIn(manifest) ? Ciphertext.problem(object) : Optional.empty();
    if (encrypted.isPresent()) {
      throw new FleetstreamException(encrypted.get());
    }
    bytes += manifest.getBytes(UTF_8).length;
    if (bytes > Limits.PLUGIN_BYTES) {
      throw new FleetstreamException("the rendered plugin is larger than the limit of 32 MiB");
    }
    String health =
        healthRules().stream()
            .filter(rule -> rule.target().matches(object))
            .findFirst()
            .map(PluginSpec.HealthRule::healthy)
            .orElse(null);
    // Helm hooks may need these two kinds, so they are applied before them.
    boolean foundation =
        ref.getKind().equals("Namespace") || ref.getKind().equals("CustomResourceDefinition");
    return new Desired(
        ref,
        resource.getResource(),
        manifest,
        hash,
        implicit,
        PrunePolicy.allows(object),
        health,
        foundation || chart == null || chart.getCrds() ? null : chart.getRelease(),
        chart);
  }

  private List<PluginSpec.HealthRule> healthRules() {
    return requireNonNullElse(spec.health(), List.of());
  }

  private void checkHealthRules() {
    for (int i = 0; i < healthRules().size(); i++) {
      try {
        inputs.expressions().check(healthRules().get(i).healthy());
      } catch (FleetstreamException e) {
        throw new FleetstreamException("spec.health[" + i + "]: " + e.getMessage(), e);
      }
    }
  }

  private void addNamespace() {
    if (spec.namespace() != null) {
      ObjectNode namespace = Json.object().put("apiVersion", "v1").put("kind", "Namespace");
      namespace.putObject("metadata").put("name", spec.namespace());
      add(namespace, true, null);
    }
  }
}
