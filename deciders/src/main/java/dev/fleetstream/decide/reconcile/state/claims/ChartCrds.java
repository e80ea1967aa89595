package dev.fleetstream.decide.reconcile.state.claims;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.DefinitionOwner;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * Decides who writes a CRD that charts have under crds/. Helm leaves one that exists as it is. Here
 * it follows the chart that brought it, and only to a later version. The CRD's own annotations say
 * which that is, so the order in which plugins arrive does not matter.
 */
public final class ChartCrds {
  private static final JsonPointer VERSIONS = JsonPointer.compile("/spec/versions");

  private ChartCrds() {}

  public static boolean isDefinition(ObjectRef ref) {
    return ref.getKind().equals("CustomResourceDefinition")
        && ObjectRefs.group(ref.getApiVersion()).equals("apiextensions.k8s.io");
  }

  /** Null unless the object is a CRD. */
  public static @Nullable DefinitionOwner ownerOf(ObjectRef ref, JsonNode live) {
    if (!isDefinition(ref)) {
      return null;
    }
    JsonNode annotations = live.at("/metadata/annotations");
    String release = HelmKeys.releaseOf(live);
    return new DefinitionOwner(
        annotations.path(WellKnownKeys.CHART).asString(""),
        List.of(annotations.path(WellKnownKeys.PLUGINS).asString("").split(",", -1)),
        release.isEmpty()
            ? FieldHolders.of(live, VERSIONS).stream()
                .map(FieldHolders.Holder::manager)
                .distinct()
                .toList()
            : List.of("the Helm release " + release));
  }

  /** Any other manifest comes first, then an upgrade, then the copy that is in place. */
  static Comparator<PluginClaim> precedence(TrackedObject object) {
    return Comparator.<PluginClaim>comparingInt(
        claim -> {
          if (claim.getCrdChart() == null) {
            return 0;
          }
          boolean inPlace = exists(object) ? isInPlace(object, claim) : wasApplied(object, claim);
          return inPlace ? 2 : exists(object) && mayWrite(object, claim) ? 1 : 3;
        });
  }

  /** Whether the CRD exists, and is not to get this claim's copy. */
  public static boolean yieldsTo(TrackedObject object, PluginClaim claim, PluginClaim winner) {
    return claim.getCrdChart() != null
        && exists(object)
        && (Claims.disagrees(claim, winner) || isLeftAsItIs(object, winner));
  }

  public static boolean isLeftAsItIs(TrackedObject object, PluginClaim winner) {
    if (winner.getCrdChart() == null || !exists(object) || mayWrite(object, winner)) {
      return false;
    }
    return !TrackedObjects.isForeign(object)
        || requireNonNull(object.getLive()).getOrphaned()
        || !mayAdopt(object, winner);
  }

  /** It changes only with the content, so that a chart's new version is no reason to write. */
  public static Optional<String> annotation(TrackedObject object, PluginClaim claim) {
    return Optional.ofNullable(claim.getCrdChart())
        .map(chart -> exists(object) && isInPlace(object, claim) ? owner(object).getChart() : chart)
        .filter(chart -> !chart.isEmpty());
  }

  public static String warning(TrackedObject object, PluginClaim claim) {
    DefinitionOwner owner = owner(object);
    String whose;
    if (!owner.getChart().isEmpty()) {
      whose = "is that of the chart " + owner.getChart();
    } else if (!TrackedObjects.isForeign(object)) {
      whose = "is not the copy under the crds/ of the release " + claim.getChartRelease();
    } else {
      whose =
          "exists already"
              + (owner.getManagers().isEmpty()
                  ? ""
                  : ", managed by " + String.join(", ", owner.getManagers()));
    }
    return "%s %s, and is left as it is".formatted(ObjectRefs.describe(object.getRef()), whose);
  }

  /** For a CRD that exists. */
  private static boolean mayWrite(TrackedObject object, PluginClaim claim) {
    LiveState live = requireNonNull(object.getLive());
    if (TrackedObjects.isForeign(object) && !live.getOrphaned()) {
      return false;
    }
    if (isInPlace(object, claim) || (live.getHash().isEmpty() && wasApplied(object, claim))) {
      return true;
    }
    // A store of 0.1.0 does not say, and that release had one manifest for each object.
    boolean named =
        live.getDefinitionOwner() == null || owner(object).getPlugins().contains(claim.getPlugin());
    String[] theirs = owner(object).getChart().split("@", 2);
    String[] ours = requireNonNull(claim.getCrdChart()).split("@", 2);
    if (theirs.length < 2 || ours.length < 2) {
      return named;
    }
    int order = ChartVersions.compare(ours[1], theirs[1]);
    return ours[0].equals(theirs[0]) && (order > 0 || (order == 0 && named));
  }

  /**
   * What Helm has created from a crds/ folder belongs to no release, and Helm never writes it
   * again.
   */
  private static boolean mayAdopt(TrackedObject object, PluginClaim claim) {
    boolean unowned =
        owner(object).getManagers().stream()
            .allMatch(
                manager ->
                    manager.equals(HelmKeys.FIELD_MANAGER)
                        || claim.getAdoptFrom().contains(manager));
    return unowned
        && switch (PluginSpec.Adoption.valueOf(claim.getAdoption())) {
          case Never -> false;
          case Always -> true;
          case IfNoDiff -> !Claims.isPreviewed(object) || object.getPreview().isEmpty();
        };
  }

  private static boolean exists(TrackedObject object) {
    return TrackedObjects.exists(object)
        && requireNonNull(object.getLive()).getTerminating() == null;
  }

  private static boolean isInPlace(TrackedObject object, PluginClaim claim) {
    return requireNonNull(object.getLive()).getHash().equals(claim.getHash());
  }

  private static boolean wasApplied(TrackedObject object, PluginClaim claim) {
    return object.getApplied() != null
        && object.getApplied().getDesired().startsWith(claim.getHash() + " ");
  }

  private static DefinitionOwner owner(TrackedObject object) {
    return requireNonNullElse(
        requireNonNull(object.getLive()).getDefinitionOwner(),
        new DefinitionOwner("", List.of(), List.of()));
  }
}
