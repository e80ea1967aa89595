package dev.fleetstream.decide.reconcile.helm;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RenderedHelmHook;
import dev.fleetstream.decide.reconcile.state.inventory.NewClaims;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Helm hooks of one plugin's releases as they were last rendered, in Helm's order. */
record HelmHookTable(ClusterTables tables, String plugin) {
  /** Helm 4's InstallOrder. Helm 3 lacks the last two, and so sorts them among the other kinds. */
  private static final List<String> KINDS =
      List.of(
          ("PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget"
                  + " ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim"
                  + " CustomResourceDefinition ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod"
                  + " ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob"
                  + " IngressClass Ingress APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration")
              .split(" "));

  /** To Helm, a hook with a generateName has an empty name. */
  private static final Comparator<Rendering.HelmHookObject> ORDER =
      Comparator.comparingLong((Rendering.HelmHookObject hook) -> hook.marks().weight())
          .thenComparing(hook -> hook.marks().prefix() == null ? hook.ref().getName() : "")
          .thenComparingInt(
              hook ->
                  KINDS.contains(hook.ref().getKind())
                      ? KINDS.indexOf(hook.ref().getKind())
                      : KINDS.size())
          .thenComparing(hook -> hook.ref().getKind());

  static Optional<HelmHook> marks(RenderedHelmHook hook) {
    return Optional.ofNullable(hook.getManifest()).map(Json::parse).map(HelmHook::of);
  }

  /**
   * Takes in a render. The hooks of releases that it lacks stay, for their deletion.
   *
   * @return the objects that are hooks as well. They are simply applied early.
   */
  Set<String> replace(
      Set<String> releases, Assignment assignment, PluginSpec spec, Rendering rendering) {
    List<RenderedHelmHook> hooks =
        new ArrayList<>(all().filter(hook -> !releases.contains(hook.getRelease())).toList());
    Set<String> objects =
        rendering.objects().stream()
            .map(desired -> Identity.of(desired.ref()))
            .collect(Collectors.toSet());
    Set<String> both = new HashSet<>();
    Map<String, Integer> sameKey = new HashMap<>();
    for (Rendering.HelmHookObject hook : rendering.hooks().stream().sorted(ORDER).toList()) {
      ObjectRef ref = hook.ref();
      List<String> events = hook.marks().events();
      if (objects.contains(Identity.of(ref)) && !hook.marks().runsOnlyOnDelete()) {
        both.add(Identity.of(ref));
        events = events.stream().filter(event -> event.endsWith(HelmStates.DELETE)).toList();
      }
      String key =
          Identity.of(
              ObjectRef.newBuilder(ref)
                  .setName(requireNonNullElse(hook.marks().prefix(), ref.getName()))
                  .build());
      int count = sameKey.merge(hook.release() + " " + key, 1, Integer::sum);
      Rendering.Desired desired = hook.desired();
      if (!events.isEmpty()) {
        hooks.add(
            new RenderedHelmHook(
                ref,
                hook.release(),
                events,
                hook.marks().deletedOnSuccess(),
                desired == null ? null : desired.manifest(),
                desired == null ? null : NewClaims.of(desired, assignment, spec).build(),
                count == 1 ? key : key + " " + count));
      }
    }
    table().clear();
    for (int i = 0; i < hooks.size(); i++) {
      table().put(Integer.toString(100_000 + i), hooks.get(i));
    }
    return both;
  }

  List<RenderedHelmHook> of(ReleaseState release) {
    return all().filter(hook -> hook.getRelease().equals(release.getName())).toList();
  }

  /** Those that run on an install, an upgrade or a rollback. */
  List<RenderedHelmHook> ofChanges(ReleaseState release) {
    return of(release).stream()
        .filter(
            hook -> !hook.getEvents().stream().allMatch(event -> event.endsWith(HelmStates.DELETE)))
        .toList();
  }

  /** The first of the release's present phase that has not succeeded. */
  Optional<RenderedHelmHook> next(ReleaseState release) {
    return of(release).stream()
        .filter(
            hook ->
                hook.getEvents().contains(HelmStates.event(release))
                    && !release.getDone().contains(hook.getKey()))
        .findFirst();
  }

  void remove(String release) {
    table().ids().stream()
        .filter(id -> table().require(id).getRelease().equals(release))
        .forEach(table()::remove);
  }

  Stream<RenderedHelmHook> all() {
    return table().ids().stream().map(table()::require);
  }

  private ValueTable<RenderedHelmHook> table() {
    return tables.helmHooks.under(plugin);
  }
}
