package dev.fleetstream.decide.hooks;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.decide.predicates.ChangePredicate;
import dev.fleetstream.decide.predicates.HookPredicates;
import dev.fleetstream.decide.render.EvaluatedPatch;
import dev.fleetstream.decide.render.Metadata;
import dev.fleetstream.decide.render.RenderInputs;
import dev.fleetstream.decide.render.Renderer;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Hook;
import dev.fleetstream.schemas.resource.Hook.Aspect;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A hook that can be run on objects. Its methods throw {@link FleetstreamException} if the hook
 * does not fit one.
 *
 * @param corrects whether it puts back a contribution that someone has disturbed
 */
public record ActiveHook(RenderInputs inputs, BoundHook bound, boolean corrects) {
  private static final List<Aspect> CHANGES =
      List.of(Aspect.Generation, Aspect.Labels, Aspect.Annotations);
  private static final List<String> UNTOUCHABLE =
      List.of(
          "/apiVersion",
          "/kind",
          "/metadata/name",
          "/metadata/namespace",
          "/metadata/uid",
          "/metadata/resourceVersion",
          "/metadata/managedFields",
          "/status");

  public String plugin() {
    return inputs.plugin();
  }

  public String name() {
    return hook().name();
  }

  public boolean makesChildren() {
    return hook().resources() != null;
  }

  /** Whether it may change its targets. */
  public boolean alters() {
    return !makesChildren() || Boolean.TRUE.equals(hook().inheritMetadata());
  }

  public boolean replacesPods() {
    return hook().replacePods() == Hook.ReplacePods.OneAtATime;
  }

  /** Whether it sees objects of this kind in this version. */
  public boolean watches(ObjectRef ref) {
    return bound.scopes().stream()
        .anyMatch(
            scope ->
                scope.getApiVersion().equals(ref.getApiVersion())
                    && scope.getKind().equals(ref.getKind()));
  }

  boolean runsOn(Hook.Verb verb) {
    return hook().verbs() == null || hook().verbs().contains(verb);
  }

  ChangePredicate<Change> changes() {
    return HookPredicates.of(requireNonNullElse(hook().changes(), CHANGES));
  }

  ChangePredicate<Change> changesButVersion() {
    return HookPredicates.of(
        requireNonNullElse(hook().changes(), CHANGES).stream()
            .filter(aspect -> aspect != Aspect.ResourceVersion)
            .toList());
  }

  /** Why the object is no target; empty if it is one. */
  Optional<String> mismatch(ObjectNode object) {
    Hook.Target target = hook().target();
    if (!fits(target.namespace(), object, "/metadata/namespace")
        || !fits(target.name(), object, "/metadata/name")) {
      return Optional.of("it has another name or namespace");
    }
    if (Pods.isPod(object) && Pods.isFromTemplate(object)) {
      return Optional.of("the Pod comes from a workload's template");
    }
    ObjectNode view = readable(view(object));
    Optional<String> unmet =
        Optional.ofNullable(target.selector())
            .flatMap(selector -> selector.unmetTerm(Metadata.of(view).labels()));
    if (unmet.isPresent()) {
      return Optional.of("its labels do not satisfy " + unmet.get());
    }
    return Optional.ofNullable(hook().when())
        .filter(when -> !inputs.expressions().test(when, inputs.variables().withObject(view)))
        .map(when -> "`" + when + "` is false");
  }

  /** A copy of the object with the hook's merge or JSON Patch. */
  ObjectNode altered(ObjectNode object) {
    ObjectNode view = view(object);
    ObjectNode patched =
        EvaluatedPatch.of(
                hook().merge(), hook().jsonPatch(), inputs.withObject(readable(view)).templates())
            .withImages(inputs.imageRules())
            .applyTo(view.deepCopy());
    for (String field : UNTOUCHABLE) {
      if (!view.at(field).equals(patched.at(field))) {
        throw new FleetstreamException("a hook cannot change " + field);
      }
    }
    if (!seesTemplateOf(object)) {
      return patched;
    }
    ObjectNode workload = object.deepCopy();
    Pods.writeBack(patched, Pods.template(workload).orElseThrow());
    return workload;
  }

  /** Never reaches a template, so it starts no rollout. */
  void addInheritedMetadata(ObjectNode object) {
    if (Boolean.TRUE.equals(hook().inheritMetadata())) {
      inputs.inherited().addTo(object);
    }
  }

  /**
   * Empty if the Pod was not patched as it was created; else whether that was with today's patch.
   */
  Optional<Boolean> admittedWithPatch(JsonNode pod) {
    return pod.at("/metadata/annotations")
        .path(AdmissionPolicy.markKey(plugin(), name()))
        .stringValueOpt()
        .filter(mark -> bound.admissionMark() != null)
        .map(mark -> mark.equals(bound.admissionMark()));
  }

  /**
   * Whether it would make the object with this key for a parent. A hook that fails keeps what it
   * made.
   */
  public boolean mayGenerate(String id, ObjectNode parent) {
    try {
      return makesChildren()
          && watches(ObjectRefs.of(parent))
          && mismatch(parent).isEmpty()
          && children(parent).stream().anyMatch(child -> Identity.of(child.ref()).equals(id));
    } catch (FleetstreamException e) {
      return true;
    }
  }

  public List<Rendering.Desired> children(ObjectNode parent) {
    ObjectNode view = readable(view(parent));
    ObjectRef ref = ObjectRefs.of(view);
    String namespace =
        Identity.api(ref).equals("v1/Namespace") ? ref.getName() : ref.getNamespace();
    List<ObjectNode> resources = requireNonNullElse(hook().resources(), List.of());
    Rendering rendering =
        new Renderer(inputs.withObject(view))
            .renderChildren(
                resources,
                namespace.isEmpty() ? inputs.namespace() : namespace,
                Metadata.of(view).pick(hook().propagate()));
    // The plugin as a whole awaits the APIs that are spelt out.
    for (String api : rendering.awaited()) {
      if (resources.stream().noneMatch(child -> Identity.api(ObjectRefs.of(child)).equals(api))) {
        throw new FleetstreamException("the cluster does not serve " + api);
      }
    }
    return rendering.objects();
  }

  static boolean isSecret(JsonNode object) {
    return Identity.api(ObjectRefs.of(object)).equals("v1/Secret");
  }

  private Hook hook() {
    return bound.hook();
  }

  private boolean seesTemplateOf(JsonNode object) {
    return Pods.isPod(hook().target().apiVersion(), hook().target().kind())
        && Pods.template(object).isPresent();
  }

  private ObjectNode view(ObjectNode object) {
    return seesTemplateOf(object)
        ? Pods.asPod(object, Pods.template(object).orElseThrow())
        : object;
  }

  /**
   * Of a Secret's values only digests or sealed tokens are known here, and a copy of those would be
   * garbage.
   */
  private static ObjectNode readable(ObjectNode view) {
    ObjectNode copy = Json.object().setAll(view);
    copy.set(
        "metadata",
        Json.object().setAll(view.withObjectProperty("metadata")).without("managedFields"));
    return isSecret(view) ? copy.without(List.of("data", "stringData")) : copy;
  }

  private static boolean fits(@Nullable String wanted, JsonNode object, String pointer) {
    return wanted == null || wanted.equals(Json.text(object, pointer));
  }
}
