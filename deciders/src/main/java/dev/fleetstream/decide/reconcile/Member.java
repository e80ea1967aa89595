package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.Clearance;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.HelmRelease;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Membership;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Obstacle;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.avro.state.ChartHook;
import dev.fleetstream.avro.state.Child;
import dev.fleetstream.avro.state.HookSet;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.avro.state.Observation;
import dev.fleetstream.avro.state.TargetScope;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.ClusterSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** One cluster's tables, for the length of one step. */
final class Member {
  private static final String OURS = WellKnownKeys.MANAGED + "=true";

  final Step step;
  final MemberState state;
  final Table<ApiResource> apis;
  final Table<Installation> installations;
  final Table<Assignment> assignments;

  /** By {@link Identity#of}, as are the next two. */
  final Table<TrackedObject> objects;

  /** The JSON of what was last seen. */
  final Table<Text> live;

  /** What was seen while a command was in flight. */
  final Table<Observation> pending;

  /** By plugin, then object. */
  final Table<Text> manifests;

  /** By plugin, then slot, then object. */
  final Table<Text> slots;

  /** The manifests that hooks have changed. */
  final Table<Text> composed;

  /** The answer to the last apply, once an object has come to differ from it. */
  final Table<Text> baselines;

  final Table<HookSet> hookSets;

  /** By {@link Targets#idOf}, as are the next two. */
  final Table<HookTarget> targets;

  final Table<Text> targetsLive;
  final Table<Observation> targetsPending;

  /** By plugin, then flag, then object. */
  final Table<Text> flags;

  /** By plugin, then child, then hook and parent. */
  final Table<Child> children;

  /** By plugin, then key. */
  final Table<Obstacle> obstacles;

  /** By plugin, then in the order in which they run. */
  final Table<ChartHook> chartHooks;

  /** Those of the last good render: by plugin, then name. */
  final Table<HelmRelease> helmReleases;

  /** Whether the objects that are reported as unwanted have changed in this step. */
  boolean unwantedChanged;

  /** The plugins whose state may have changed in this step. */
  final SortedSet<String> touched = new TreeSet<>();

  /** Why deciding has failed for a plugin in this step. */
  final Map<String, String> faults = new HashMap<>();

  private final List<Object> plannedAtStart;
  private final Set<String> scopesAtStart;

  private Member(Step step, MemberState state) {
    this.step = step;
    this.state = state;
    this.apis = table("api", ApiResource.class);
    this.installations = table("installation", Installation.class);
    this.assignments = table("assignment", Assignment.class);
    this.objects = table("object", TrackedObject.class);
    this.live = table("live", Text.class);
    this.pending = table("pending", Observation.class);
    this.manifests = table("manifest", Text.class);
    this.slots = table("slot", Text.class);
    this.composed = table("composed", Text.class);
    this.baselines = table("baseline", Text.class);
    this.hookSets = table("hooks", HookSet.class);
    this.targets = table("target", HookTarget.class);
    this.targetsLive = table("target-live", Text.class);
    this.targetsPending = table("target-pending", Observation.class);
    this.flags = table("flag", Text.class);
    this.children = table("child", Child.class);
    this.obstacles = table("obstacle", Obstacle.class);
    this.chartHooks = table("chart-hook", ChartHook.class);
    this.helmReleases = table("helm-release", HelmRelease.class);
    this.plannedAtStart = planned();
    this.scopesAtStart = Set.copyOf(state.getScopes().keySet());
  }

  static Optional<Member> find(Step step) {
    return Optional.ofNullable(members(step).get(step.subject()))
        .map(state -> new Member(step, state));
  }

  /** Those of the partition. */
  static List<String> names(Step step) {
    return members(step).ids();
  }

  /** The cluster joins the fleet, is reached or observed in another way, or leaves. */
  static void enrol(Step step, Membership membership) {
    Connection connection = membership.getConnection();
    if (connection == null) {
      find(step).ifPresent(Member::forget);
      step.emit(Topic.WATCHES, step.subject(), WatchPlan.newBuilder().build());
      step.note(Finding.Withdrawn, "the cluster left the fleet; its objects stay");
      return;
    }
    MemberState state =
        members(step)
            .getOrCreate(
                step.subject(),
                () ->
                    MemberState.newBuilder()
                        .setConnection(connection)
                        .setIncarnation(step.position().getOffset() + 1)
                        .build());
    state.setConnection(connection);
    state.setObserved(membership.getObserved());
    Member member = new Member(step, state);
    member.publishPlan();
    new Onlooker(member).checkKinds();
    step.note(Finding.Observed, "the cluster is in the fleet");
  }

  /** A store of 0.1.0 has a type of connection of its own for a cluster with an agent. */
  void migrateConnection() {
    if (state.getConnection().getType() == ConnectionType.Agent) {
      state.setConnection(ClusterSpec.SecretKey.madeFor(name()).asRecord());
      publishPlan();
    }
  }

  String name() {
    return step.subject();
  }

  /** Why nothing may be written for a plugin; null if it may. */
  @Nullable String paused(String plugin) {
    Installation installation = installations.get(plugin);
    return installation == null ? null : installation.getPaused();
  }

  /**
   * Has a command made as one plugin's account, and only if the accounts of the others could make
   * it too.
   */
  void impersonate(Command.Builder command, String plugin, List<String> others) {
    String account = installations.require(plugin).getAccount();
    command
        .setAccount(account)
        .setOtherAccounts(
            others.stream()
                .flatMap(other -> Stream.ofNullable(installations.get(other)))
                .flatMap(other -> Stream.ofNullable(other.getAccount()))
                .filter(other -> !other.equals(account))
                .distinct()
                .toList());
  }

  /** Whether the cluster has been reached, and is known to be no other member. */
  boolean isCleared() {
    Clearance clearance = state.getClearance();
    return clearance != null
        && clearance.getRefusal() == null
        && clearance.getIdentity().equals(state.getIdentity());
  }

  void tellPlacement(Report.Builder report) {
    step.emit(
        Topic.HUB,
        "report/" + name(),
        HubEvent.newBuilder().setReport(report.setCluster(name()).build()).build());
  }

  /** Does some work for a plugin. If that throws, this plugin alone is reported as failed. */
  void attempt(String plugin, Runnable work) {
    step.attempt(
        "the plugin " + plugin,
        work,
        why -> {
          faults.put(plugin, why);
          touched.add(plugin);
        });
  }

  /** Has the watcher claim and list again. */
  void relist() {
    state.setIncarnation(step.position().getOffset() + 1);
  }

  void touchAll() {
    touched.addAll(installations.ids());
  }

  void note(Finding finding, String message, TrackedObject object) {
    String plugin = object.getClaims().isEmpty() ? null : Claims.speaker(object).getPlugin();
    step.note(finding, message, null, plugin, object.getRef());
  }

  /** Counts an object in or out of those for which its kind is watched. */
  void watch(ObjectRef ref, int more) {
    String api = Identity.api(ref);
    Inventory.count(state.getScopes(), api, more);
    if (!state.getScopes().containsKey(api)) {
      state.getWatchFailures().remove(api);
    }
  }

  boolean scopesChanged() {
    return !scopesAtStart.equals(state.getScopes().keySet());
  }

  void publishPlanIfChanged() {
    if (!planned().equals(plannedAtStart)) {
      publishPlan();
    }
  }

  private List<Object> planned() {
    return List.of(
        state.getEpoch(),
        state.getIncarnation(),
        Set.copyOf(state.getScopes().keySet()),
        targetScopes());
  }

  private List<WatchScope> targetScopes() {
    return state.getTargetScopes().stream().map(TargetScope::getWatch).toList();
  }

  private void publishPlan() {
    List<WatchScope> scopes = new ArrayList<>();
    for (String api : new TreeSet<>(state.getScopes().keySet())) {
      int slash = api.lastIndexOf('/');
      scopes.add(
          new WatchScope(
              api.substring(0, slash), api.substring(slash + 1), OURS, null, null, null));
    }
    scopes.addAll(targetScopes());
    scopes.addAll(state.getObserved());
    scopes.addAll(new StorageClasses(this).scopes());
    step.emit(
        Topic.WATCHES,
        name(),
        new WatchPlan(state.getConnection(), scopes, state.getEpoch(), state.getIncarnation()));
  }

  private void forget() {
    new UnwantedObjects(this).forgetAll();
    new StorageClasses(this).forgetAll();
    List.of(apis, installations, assignments, objects, live, pending, manifests, slots, obstacles)
        .forEach(Table::clear);
    List.of(composed, baselines, hookSets, targets, targetsLive, targetsPending, flags, children)
        .forEach(Table::clear);
    chartHooks.clear();
    helmReleases.clear();
    step.timers().clear();
    members(step).remove(name());
  }

  <T extends SpecificRecordBase> Table<T> table(String name, Class<T> type) {
    return step.table(name, type).under(step.subject());
  }

  private static Table<MemberState> members(Step step) {
    return step.table("member", MemberState.class);
  }
}
