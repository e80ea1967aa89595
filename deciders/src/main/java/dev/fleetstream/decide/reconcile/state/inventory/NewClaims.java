package dev.fleetstream.decide.reconcile.state.inventory;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.decide.drift.DriftPolicy;
import dev.fleetstream.decide.reconcile.state.claims.ChartCrds;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.List;
import java.util.stream.Stream;

/** Makes the claims for what a plugin has rendered. */
public final class NewClaims {
  private NewClaims() {}

  public static PluginClaim.Builder of(
      Rendering.Desired desired, Assignment assignment, PluginSpec spec) {
    boolean definition = desired.isChartCrd() && ChartCrds.isDefinition(desired.ref());
    return PluginClaim.newBuilder()
        .setPlugin(assignment.getPlugin())
        .setCreated(assignment.getCreated())
        .setApiVersion(desired.ref().getApiVersion())
        .setResource(desired.resource())
        .setHash(desired.hash())
        .setFullHash(Sha256.of(desired.manifest()).substring(0, 32))
        .setAdoption(requireNonNullElse(spec.adoption(), PluginSpec.Adoption.IfNoDiff).name())
        .setAdoptFrom(
            Stream.concat(
                    Stream.ofNullable(spec.adoptFrom()).flatMap(List::stream),
                    Stream.of("helm").filter(unused -> desired.release() != null))
                .distinct()
                .toList())
        .setRecreate(spec.onImmutable() == PluginSpec.OnImmutable.Recreate)
        .setDriftRules(
            desired.implicit() ? null : DriftPolicy.rulesFor(spec.drift(), desired.ref()))
        .setImplicit(desired.implicit())
        .setAccountToken(isAccountToken(desired))
        .setPrune(desired.prune())
        .setHealth(desired.health())
        .setRelease(desired.release())
        .setChartRelease(
            desired.chart() == null || (desired.isChartCrd() && !definition)
                ? null
                : desired.chart().getRelease())
        .setCrdChart(definition ? chartOf(desired, assignment) : null);
  }

  /**
   * A claim that is dropped from the start, for an object that is only to be pruned or handed over.
   */
  public static PluginClaim.Builder dropped(
      String plugin, ObjectRef ref, String resource, long now) {
    return PluginClaim.newBuilder()
        .setPlugin(plugin)
        .setCreated("")
        .setApiVersion(ref.getApiVersion())
        .setResource(resource)
        .setHash("")
        .setAdoption("")
        .setDroppedAt(now);
  }

  private static boolean isAccountToken(Rendering.Desired desired) {
    return TrackedObjects.isSecret(desired.ref())
        && Json.text(Json.parse(desired.manifest()), "/type")
            .equals("kubernetes.io/service-account-token");
  }

  private static String chartOf(Rendering.Desired desired, Assignment assignment) {
    return assignment.getReleases().stream()
        .filter(release -> release.getName().equals(requireNonNull(desired.chart()).getRelease()))
        .map(release -> release.getChart() + "@" + release.getVersion())
        .findFirst()
        .orElse("");
  }
}
