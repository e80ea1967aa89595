package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The claims that plugins have on one object. */
final class Claims {
  private static final Comparator<PluginClaim> OLDEST_FIRST =
      Comparator.comparing(PluginClaim::getCreated).thenComparing(PluginClaim::getPlugin);

  private Claims() {}

  /** Replaces the list, so that one which is being walked stays as it is. */
  static void put(TrackedObject object, PluginClaim claim) {
    remove(object, claim.getPlugin());
    object.setClaims(
        Stream.concat(object.getClaims().stream(), Stream.of(claim)).sorted(OLDEST_FIRST).toList());
  }

  static void remove(TrackedObject object, String plugin) {
    object.setClaims(
        object.getClaims().stream().filter(claim -> !claim.getPlugin().equals(plugin)).toList());
  }

  /** A plugin's claim on an object that it has rendered. */
  static PluginClaim on(Rendering.Desired desired, Assignment assignment, PluginSpec spec) {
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
        .setTolerance(desired.implicit() ? null : Tolerances.of(spec.drift(), desired.ref()))
        .setImplicit(desired.implicit())
        .setAccountToken(Rank.isAccountToken(desired))
        .setPrune(desired.prune())
        .setHealth(desired.health())
        .setRelease(desired.release())
        .setChartRelease(
            desired.chart() == null
                    || (desired.isChartCrd() && !ChartCrds.isDefinition(desired.ref()))
                ? null
                : desired.chart().getRelease())
        .setCrdChart(ChartCrds.chartOf(desired, assignment))
        .build();
  }

  static boolean isLive(PluginClaim claim) {
    return claim.getReleased() == 0;
  }

  static Optional<PluginClaim> of(TrackedObject object, String plugin) {
    return object.getClaims().stream()
        .filter(claim -> claim.getPlugin().equals(plugin))
        .findFirst();
  }

  /**
   * The claim whose manifest counts: the oldest plugin's, and a real manifest before a bare need or
   * a copy under a chart's crds/.
   */
  static Optional<PluginClaim> winner(TrackedObject object) {
    return object.getClaims().stream()
        .filter(Claims::isLive)
        .min(
            Comparator.comparing(PluginClaim::getImplicit)
                .thenComparingInt(HookRoles::precedence)
                .thenComparing(ChartCrds.precedence(object))
                .thenComparing(OLDEST_FIRST));
  }

  /** The plugin on whose behalf commands are sent. */
  static PluginClaim speaker(TrackedObject object) {
    return winner(object).orElseGet(() -> object.getClaims().get(0));
  }

  static boolean disagrees(PluginClaim claim, PluginClaim winner) {
    return !claim.getImplicit()
        && !HookRoles.yields(claim, winner)
        && !claim.getHash().equals(winner.getHash());
  }

  /** A copy under a chart's crds/ gives way. */
  static boolean conflicts(PluginClaim claim, PluginClaim winner) {
    return claim.getCrdChart() == null && disagrees(claim, winner);
  }

  /** The plugins that want the winner's manifest, as the object's annotation lists them. */
  static String sharers(TrackedObject object, PluginClaim winner) {
    return object.getClaims().stream()
        .filter(
            claim ->
                isLive(claim)
                    && !claim.getImplicit()
                    && !HookRoles.yields(claim, winner)
                    && !disagrees(claim, winner))
        .map(PluginClaim::getPlugin)
        .sorted()
        .collect(joining(","));
  }

  /** Differs exactly when the applied manifest, with its marks, would. Empty if nobody wants it. */
  static String desired(TrackedObject object) {
    return winner(object)
        .map(
            winner ->
                String.join(
                    " ",
                    winner.getHash(),
                    winner.getFullHash(),
                    sharers(object, winner),
                    object.getComposed() == null ? "" : object.getComposed().getHash()))
        .orElse("");
  }
}
