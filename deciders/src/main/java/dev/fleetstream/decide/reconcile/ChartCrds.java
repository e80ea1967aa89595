package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.DefinitionOwner;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.kube.objects.Identity;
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
final class ChartCrds {
  private static final JsonPointer VERSIONS = JsonPointer.compile("/spec/versions");

  private ChartCrds() {}

  static boolean isDefinition(ObjectRef ref) {
    return ref.getKind().equals("CustomResourceDefinition")
        && ObjectRefs.group(ref.getApiVersion()).equals("apiextensions.k8s.io");
  }

  /** For a claim. Null unless the object is a CRD under crds/. */
  static @Nullable String chartOf(Rendering.Desired desired, Assignment assignment) {
    if (!desired.isChartCrd() || !isDefinition(desired.ref())) {
      return null;
    }
    return assignment.getReleases().stream()
        .filter(release -> release.getName().equals(requireNonNull(desired.chart()).getRelease()))
        .map(release -> release.getChart() + "@" + release.getVersion())
        .findFirst()
        .orElse("");
  }

  /** For a sighting. Null unless the object is a CRD. */
  static @Nullable DefinitionOwner ownerOf(ObjectRef ref, JsonNode live) {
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
  static boolean givesWay(TrackedObject object, PluginClaim claim, PluginClaim winner) {
    return claim.getCrdChart() != null
        && exists(object)
        && (Claims.disagrees(claim, winner) || isLeftAsItIs(object, winner));
  }

  static boolean isLeftAsItIs(TrackedObject object, PluginClaim winner) {
    if (winner.getCrdChart() == null || !exists(object) || mayWrite(object, winner)) {
      return false;
    }
    return !Need.isForeign(object)
        || requireNonNull(object.getLive()).getOrphaned()
        || !mayAdopt(object, winner);
  }

  /** It changes only with the content, so that a chart's new version is no reason to write. */
  static Optional<String> annotation(TrackedObject object, PluginClaim claim) {
    return Optional.ofNullable(claim.getCrdChart())
        .map(chart -> exists(object) && isInPlace(object, claim) ? owner(object).getChart() : chart)
        .filter(chart -> !chart.isEmpty());
  }

  static String notice(TrackedObject object, PluginClaim claim) {
    DefinitionOwner owner = owner(object);
    String whose;
    if (!owner.getChart().isEmpty()) {
      whose = "is that of the chart " + owner.getChart();
    } else if (!Need.isForeign(object)) {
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

  /** Another's CRD has no label, so only discovery tells that it has gone. */
  static void unserved(Member member, Inventory inventory, ApiResource api) {
    String id =
        Identity.of(
            new ObjectRef(
                "apiextensions.k8s.io/v1",
                "CustomResourceDefinition",
                "",
                api.getResource() + "." + ObjectRefs.group(api.getApiVersion())));
    TrackedObject object = member.objects.get(id);
    if (object != null
        && object.getInFlight() == null
        && Need.isForeign(object)
        && Claims.speaker(object).getCrdChart() != null) {
      object.setLive(null);
      member.live.remove(id);
      inventory.reviewIfTracked(id);
    }
  }

  /** For a CRD that exists. */
  private static boolean mayWrite(TrackedObject object, PluginClaim claim) {
    Sighting live = requireNonNull(object.getLive());
    if (Need.isForeign(object) && !live.getOrphaned()) {
      return false;
    }
    if (isInPlace(object, claim) || (live.getHash().isEmpty() && wasApplied(object, claim))) {
      return true;
    }
    // A sighting of 0.1.0 does not say, and it had one manifest for each object.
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
          case IfNoDiff ->
              !Claims.desired(object).equals(object.getPreviewed())
                  || object.getPreview().isEmpty();
        };
  }

  private static boolean exists(TrackedObject object) {
    return object.getLive() != null
        && object.getLive().getUid() != null
        && object.getLive().getTerminating() == null;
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
