package dev.fleetstream.decide.reconcile.helm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A release has not been adopted while one of its objects is still Helm's. A plugin that lets go of
 * it gives back what it has taken, and Helm's own record stays right.
 */
public record UnadoptedReleases(
    ClusterTables tables, Inventory inventory, ReleaseStates states, String plugin) {
  /** Call it before a render's objects are claimed, as those that it adds have not been seen. */
  void noteAdopted() {
    byRelease(name -> states.find(name).filter(release -> !release.getAdopted()).isPresent())
        .forEach(
            (name, objects) ->
                states
                    .find(name)
                    .orElseThrow()
                    .setAdopted(
                        objects.stream()
                            .noneMatch(object -> isUnseen(object) || isHelms(object, name))));
  }

  /** Tells of a release whether the assignment lacks it, or has it in another namespace. */
  public Predicate<String> lostBy(Assignment assignment, PluginSpec spec) {
    String namespace = requireNonNullElse(spec.namespace(), "default");
    return name ->
        assignment.getContent().stream().noneMatch(part -> name.equals(part.getRelease()))
            || namespaceOf(name).filter(known -> !known.equals(namespace)).isPresent();
  }

  /** The objects that {@link #giveBack} would keep from being pruned. */
  public Set<String> helmsObjects(Predicate<String> leaving) {
    return among(leaving).entrySet().stream()
        .flatMap(
            release ->
                release.getValue().stream()
                    .filter(object -> handover(object, release.getKey()) != Handover.None))
        .map(object -> Identity.of(object.getRef()))
        .collect(Collectors.toSet());
  }

  /**
   * Marks what was taken for its way back to Helm. Call it before the objects are dropped.
   *
   * @return those of the leaving releases that have not been adopted
   */
  Set<String> giveBack(Predicate<String> leaving) {
    Map<String, List<TrackedObject>> releases = among(leaving);
    releases.forEach((name, objects) -> objects.forEach(object -> giveBack(object, name)));
    return releases.keySet();
  }

  private void giveBack(TrackedObject object, String release) {
    Handover handover = handover(object, release);
    if (handover == Handover.None) {
      return;
    }
    inventory.amend(
        object,
        plugin,
        claim -> {
          if (TrackedObjects.mayBeOurs(object)) {
            claim.setHandover(handover);
            if (handover == Handover.Helm) {
              claim
                  .setChartRelease(release)
                  .setReleaseNamespace(annotatedNamespace(object, release).orElseThrow());
            }
          }
          return claim.setPrune(false);
        });
  }

  /** None for what the plugin has created. Helm annotates no hook, and nothing from crds/. */
  private Handover handover(TrackedObject object, String release) {
    PluginClaim claim = claim(object);
    if (claim.getHelmHook() != HelmHookRole.None) {
      return claim.getHelmHookEvent().isEmpty() || claim.getHelmHookInPlace()
          ? Handover.Release
          : Handover.None;
    }
    if (annotatedNamespace(object, release).isPresent()) {
      return Handover.Helm;
    }
    return claim.getCrdChart() == null ? Handover.None : Handover.Release;
  }

  private Map<String, List<TrackedObject>> among(Predicate<String> leaving) {
    Map<String, List<TrackedObject>> releases = byRelease(leaving);
    releases.entrySet().removeIf(release -> !isUnadopted(release.getKey(), release.getValue()));
    return releases;
  }

  /** An adoption that is cut short has not seen all objects, and those may be Helm's. */
  private boolean isUnadopted(String release, List<TrackedObject> objects) {
    return objects.stream().anyMatch(object -> isHelms(object, release))
        || (states.find(release).filter(ReleaseState::getAdopted).isEmpty()
            && objects.stream().anyMatch(this::isUnseen)
            && objects.stream().anyMatch(object -> handover(object, release) == Handover.Helm));
  }

  private boolean isHelms(TrackedObject object, String release) {
    return TrackedObjects.isForeign(object)
        && !requireNonNull(object.getLive()).getOrphaned()
        && handover(object, release) == Handover.Helm;
  }

  private boolean isUnseen(TrackedObject object) {
    return object.getLive() == null && claim(object).getHelmHook() == HelmHookRole.None;
  }

  /** The release's namespace, if the object has Helm's annotations for that release. */
  private Optional<String> annotatedNamespace(TrackedObject object, String release) {
    JsonNode live = requireNonNullElse(tables.lastSeen(object), Json.object());
    Optional<String> known = namespaceOf(release);
    return Optional.of(
            live.at("/metadata/annotations")
                .path(HelmKeys.RELEASE_NAMESPACE)
                .asString(known.orElse(object.getRef().getNamespace())))
        .filter(
            namespace ->
                HelmKeys.releaseOf(live).equals(release)
                    && known.orElse(namespace).equals(namespace));
  }

  private Optional<String> namespaceOf(String release) {
    return states.find(release).map(ReleaseState::getNamespace);
  }

  /** With the objects that an earlier render has dropped, and that are still to be pruned. */
  private Map<String, List<TrackedObject>> byRelease(Predicate<String> wanted) {
    return inventory.objectsOf(plugin).stream()
        .flatMap(
            object ->
                Stream.ofNullable(releaseOf(claim(object)))
                    .filter(wanted)
                    .map(name -> Map.entry(name, object)))
        .collect(
            Collectors.groupingBy(
                Map.Entry::getKey,
                TreeMap::new,
                Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
  }

  /** A claim of 0.1.0 has no chartRelease. */
  private static @Nullable String releaseOf(PluginClaim claim) {
    return claim.getChartRelease() == null ? claim.getRelease() : claim.getChartRelease();
  }

  private PluginClaim claim(TrackedObject object) {
    return Claims.of(object, plugin).orElseThrow();
  }
}
