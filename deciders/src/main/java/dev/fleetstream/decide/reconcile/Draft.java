package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.Tolerance;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The body and the fence of a command for one of Fleetstream's own objects.
 *
 * @param yielded the tolerance under which it leaves fields to others; null if it leaves none
 */
record Draft(Command.Builder command, @Nullable Tolerance yielded) {
  /**
   * What a manifest leaves to others.
   *
   * @param ignored some of it because of drift.ignore
   * @param versionBound it holds only for the resourceVersion that was seen
   */
  private record Left(List<String> fields, boolean ignored, boolean versionBound) {}

  static Draft of(Member member, Inventory inventory, TrackedObject object, Need.Act act) {
    Command.Builder command = Command.newBuilder().setResource(object.getResource());
    PluginClaim claim = Claims.speaker(object);
    // An account that is confined to a namespace may not even read that namespace.
    if (!claim.getImplicit() || act.action() != Action.Inspect) {
      member.impersonate(
          command,
          claim.getPlugin(),
          act.action() == Action.Apply ? Guests.namesIn(object) : List.of());
    }
    Sighting live = object.getLive();
    if (live != null && live.getUid() != null && act.action() != Action.Inspect) {
      command.setUid(live.getUid()).setResourceVersion(live.getResourceVersion());
      // An adoption that was judged on a dry run holds for that very version alone.
      command.setFingerprint(object.getAdoptable() == null ? live.getFingerprint() : null);
    }
    String id = Identity.of(object.getRef());
    if (act.action() == Action.Patch) {
      ArrayNode removals = Json.array();
      requireNonNull(live)
          .getStrays()
          .forEach(path -> removals.addObject().put("op", "remove").put("path", path));
      command.setFingerprint(
          ObjectDiff.contentHash(Json.parse(member.live.require(id).getValue())));
      return new Draft(command.setBody(Json.write(removals)), null);
    }
    if (Handovers.includes(act.action())) {
      return new Draft(new Handovers(member, inventory).complete(command, object, claim), null);
    }
    if (!act.carriesManifest()) {
      return new Draft(command, null);
    }
    command.setPredecessors(Adoptions.predecessors(object, claim));
    command.setLenient(claim.getChartRelease() != null);
    ObjectNode manifest = manifest(member, object, claim);
    Tolerance tolerance = claim.getTolerance();
    List<String> ignored = tolerance == null ? List.of() : Ignoring.paths(tolerance, manifest);
    Left left = leaveToOthers(member, object, claim, manifest);
    // Without managedFields every version has the same fingerprint.
    if (left.versionBound() || (live != null && live.getUntrackedFields() != null)) {
      command.setFingerprint(null);
    }
    command.setSpared(
        Stream.of(
                ignored,
                left.fields(),
                Placeholders.absentBundles(manifest),
                claim.getChartRelease() == null ? List.<String>of() : HelmKeys.PATHS)
            .flatMap(List::stream)
            .distinct()
            .toList());
    mark(manifest, object, claim);
    return new Draft(command.setBody(Json.write(manifest)), left.ignored() ? tolerance : null);
  }

  /**
   * Whether the last command met an object that was not known, and that has values to be left to
   * others. Its dry run has then judged another manifest than would be applied.
   */
  static boolean wasPremature(Member member, TrackedObject object) {
    return requireNonNull(object.getLive()).getUnforeseen()
        && Claims.winner(object)
            .map(claim -> leaveToOthers(member, object, claim, manifest(member, object, claim)))
            .filter(left -> !left.fields().isEmpty())
            .isPresent();
  }

  /** The winner's manifest, with the hooks of other plugins. */
  static ObjectNode manifest(Member member, TrackedObject object, PluginClaim claim) {
    boolean hooked = !Guests.namesIn(object).isEmpty();
    return Json.parseObject(
        (hooked ? member.composed : member.manifests.under(claim.getPlugin()))
            .require(Identity.of(object.getRef()))
            .getValue());
  }

  private static Left leaveToOthers(
      Member member, TrackedObject object, PluginClaim claim, ObjectNode manifest) {
    Text seen = member.live.get(Identity.of(object.getRef()));
    Tolerance tolerance = claim.getTolerance();
    List<JsonPointer> placeholders = seen == null ? List.of() : Placeholders.in(manifest);
    List<String> byDefault = new ArrayList<>();
    if (seen != null && claim.getChartRelease() != null) {
      byDefault.addAll(leaveHelmLabel(manifest, seen));
    }
    if (seen != null && ProviderEdits.appliesTo(object.getRef())) {
      byDefault.addAll(ProviderEdits.keepIn(manifest, Json.parse(seen.getValue())));
    }
    if (seen == null || (tolerance == null && placeholders.isEmpty())) {
      return new Left(byDefault, false, false);
    }
    Applied applied = object.getApplied();
    boolean inDoubt = applied == null || applied.getYielded() != null || Need.isForeign(object);
    ForeignFields foreign = new ForeignFields(manifest, Json.parse(seen.getValue()));
    boolean ignored = tolerance != null && foreign.leaveIgnored(tolerance, inDoubt);
    foreign.leaveFilled(placeholders);
    // We hold nothing of a foreign object, so its fingerprint tells of no change.
    return new Left(
        Stream.concat(byDefault.stream(), foreign.finish().stream()).toList(),
        ignored,
        foreign.isVersionBound() || Need.isForeign(object));
  }

  /** Helm overwrites a chart's own value of its label, so an adopted object has Helm's. */
  private static List<String> leaveHelmLabel(ObjectNode manifest, Text seen) {
    if (manifest.at(HelmKeys.LABEL).asString(HelmKeys.HELM).equals(HelmKeys.HELM)) {
      return List.of();
    }
    JsonNode live = Json.parse(seen.getValue());
    if (HelmKeys.releaseOf(live).isEmpty()
        || !live.at(HelmKeys.LABEL).asString("").equals(HelmKeys.HELM)) {
      return List.of();
    }
    manifest.withObject("/metadata/labels").remove(HelmKeys.MANAGED_BY);
    return List.of(HelmKeys.LABEL.toString());
  }

  private static void mark(ObjectNode manifest, TrackedObject object, PluginClaim claim) {
    ObjectNode metadata = manifest.withObjectProperty("metadata");
    metadata.withObjectProperty("labels").put(WellKnownKeys.MANAGED, "true");
    ObjectNode annotations = metadata.withObjectProperty("annotations");
    // Else a Namespace that only has to exist would be written whenever a plugin comes or goes.
    if (!claim.getImplicit()) {
      annotations.put(WellKnownKeys.PLUGINS, Claims.sharers(object, claim));
    }
    annotations.put(WellKnownKeys.HASH, claim.getHash());
    ChartCrds.annotation(object, claim)
        .ifPresent(chart -> annotations.put(WellKnownKeys.CHART, chart));
  }
}
