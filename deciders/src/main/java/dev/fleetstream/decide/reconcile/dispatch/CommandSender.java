package dev.fleetstream.decide.reconcile.dispatch;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.state.DriftRules;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.SeenVersion;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.drift.IgnoreRules;
import dev.fleetstream.decide.drift.Placeholders;
import dev.fleetstream.decide.reconcile.compose.DesiredManifests;
import dev.fleetstream.decide.reconcile.helm.HelmReleases;
import dev.fleetstream.decide.reconcile.judge.NextAction;
import dev.fleetstream.decide.reconcile.judge.NextActions;
import dev.fleetstream.decide.reconcile.state.claims.ChartCrds;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Adoptions;
import dev.fleetstream.decide.reconcile.state.inventory.ApplyResults;
import dev.fleetstream.decide.reconcile.state.inventory.LiveStates;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectState;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the command for an object's next action, with its body, its fence and its account, and
 * sends it.
 */
public record CommandSender(
    ClusterTables tables,
    ObjectWrites writes,
    NextActions actions,
    LiveStates liveStates,
    ApplyResults results,
    DesiredManifests manifests,
    HelmReleases helm) {
  void send(ObjectRole role, String id) {
    if (role == ObjectRole.OWNED) {
      send(tables.objects.require(id));
    } else {
      send(tables.targets.require(id));
    }
  }

  private void send(HookTarget target) {
    Action action = requireNonNull(target.getAction());
    String plugin = target.getWriters().get(0);
    Command.Builder command = Command.newBuilder().setResource(target.getResource());
    if (action != Action.Inspect) {
      impersonate(command, plugin, target.getWriters());
      fence(command, target.getVersion());
    }
    if (action == Action.Patch) {
      command
          .setBody(target.getPatch())
          .setFingerprint(ObjectDiff.contentHash(tables.lastSeen(target)));
    }
    writes.send(
        ObjectState.of(target), plugin, action, target.getReason(), command, InFlight.newBuilder());
  }

  private void send(TrackedObject object) {
    liveStates.recheckProviderEdits(object);
    tables.markDirty(object);
    if (!(actions.of(object) instanceof NextAction.Act act)) {
      return;
    }
    PluginClaim claim = Claims.primary(object);
    Action action = act.action();
    Command.Builder command = Command.newBuilder().setResource(object.getResource());
    InFlight.Builder sent =
        InFlight.newBuilder().setDesired(Claims.desired(object)).setAdoptFrom(claim.getAdoptFrom());
    // An account that is confined to a namespace may not even read that namespace.
    if (!claim.getImplicit() || action != Action.Inspect) {
      impersonate(
          command,
          claim.getPlugin(),
          action == Action.Apply ? TrackedObjects.hookedBy(object) : List.of());
    }
    if (TrackedObjects.exists(object) && action != Action.Inspect) {
      LiveState live = requireNonNull(object.getLive());
      fence(command, live.getVersion());
      // An adoption that rests on a dry run holds for that very version alone.
      command.setFingerprint(object.getAdoptable() == null ? live.getFingerprint() : null);
    }
    if (action == Action.Patch) {
      removeForeignMetadata(command, object);
    } else if (action == Action.Release || action == Action.RecordRelease) {
      helm.of(claim.getPlugin()).handovers().complete(command, object, claim);
    } else if (act.carriesManifest()) {
      addManifest(command, sent, object, claim);
    }
    describeHelmHook(command, object, claim);
    if (action == Action.Apply && TrackedObjects.isForeign(object) && object.getApplied() == null) {
      results.adoptionStarted(object);
    }
    writes.send(ObjectState.of(object), claim.getPlugin(), action, act.reason(), command, sent);
  }

  private void removeForeignMetadata(Command.Builder command, TrackedObject object) {
    ArrayNode removals = Json.array();
    requireNonNull(object.getLive())
        .getForeignMetadata()
        .forEach(path -> removals.addObject().put("op", "remove").put("path", path));
    command
        .setBody(Json.write(removals))
        .setFingerprint(ObjectDiff.contentHash(requireNonNull(tables.lastSeen(object))));
  }

  private void addManifest(
      Command.Builder command, InFlight.Builder sent, TrackedObject object, PluginClaim claim) {
    DesiredManifests.Prepared prepared = manifests.prepare(object, claim);
    ObjectNode manifest = prepared.manifest();
    DriftRules rules = claim.getDriftRules();
    // Without managedFields every version has the same fingerprint.
    if (prepared.versionBound()
        || (object.getLive() != null && object.getLive().getUntrackedFields() != null)) {
      command.setFingerprint(null);
    }
    command
        .setPredecessors(Adoptions.predecessors(object, claim))
        .setLenient(claim.getChartRelease() != null)
        .setSpared(
            Stream.of(
                    rules == null ? List.<String>of() : IgnoreRules.paths(rules, manifest),
                    prepared.left(),
                    Placeholders.absentBundles(manifest),
                    claim.getChartRelease() == null ? List.<String>of() : HelmKeys.PATHS)
                .flatMap(List::stream)
                .distinct()
                .toList());
    addMarks(manifest, object, claim);
    command.setBody(Json.write(manifest));
    sent.setYielded(prepared.ignored() ? rules : null);
  }

  private static void addMarks(ObjectNode manifest, TrackedObject object, PluginClaim claim) {
    ObjectNode metadata = manifest.withObjectProperty("metadata");
    metadata.withObjectProperty("labels").put(WellKnownKeys.MANAGED, "true");
    ObjectNode annotations = metadata.withObjectProperty("annotations");
    // Else a Namespace that only has to exist would be written whenever a plugin comes or goes.
    if (!claim.getImplicit()) {
      annotations.put(WellKnownKeys.PLUGINS, Claims.sharingPlugins(object, claim));
    }
    annotations.put(WellKnownKeys.HASH, claim.getHash());
    ChartCrds.annotation(object, claim)
        .ifPresent(chart -> annotations.put(WellKnownKeys.CHART, chart));
  }

  private static void describeHelmHook(
      Command.Builder command, TrackedObject object, PluginClaim claim) {
    HelmHookRole role = claim.getHelmHook();
    if (!Claims.isActive(claim)) {
      boolean onlyARun =
          claim.getHelmHookEvent().endsWith(HelmStates.DELETE)
              || List.of("Job", "Pod").contains(object.getRef().getKind());
      if (role != HelmHookRole.None && onlyARun) {
        command.setHook("");
      }
    } else if (role == HelmHookRole.Running) {
      command.setHook(claim.getHelmHookEvent());
    } else if (role == HelmHookRole.Spent) {
      command.setHook("");
    } else if (role == HelmHookRole.Sought) {
      command.setSealValues(TrackedObjects.isSecret(object.getRef()));
    }
  }

  private static void fence(Command.Builder command, SeenVersion version) {
    command.setUid(version.getUid()).setResourceVersion(version.getResourceVersion());
  }

  /**
   * Has a command made as one plugin's account, and only if the accounts of the others could make
   * it too.
   */
  private void impersonate(Command.Builder command, String plugin, List<String> others) {
    String account = tables.installation(plugin).getAccount();
    command
        .setAccount(account)
        .setOtherAccounts(
            others.stream()
                .flatMap(
                    other -> tables.findInstallation(other).map(Installation::getAccount).stream())
                .filter(other -> !other.equals(account))
                .distinct()
                .toList());
  }
}
