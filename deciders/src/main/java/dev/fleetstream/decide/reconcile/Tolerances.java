package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.Tolerance;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.kube.fields.FieldPatterns;
import dev.fleetstream.kube.fields.KeyPatterns;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Drift;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** Applies a plugin's drift.ignore and drift.foreignMetadata to what was seen of an object. */
final class Tolerances {
  private static final List<String> PRESERVE =
      List.of("*kubernetes.io/*", "*k8s.io/*", "*openshift.io/*");

  /**
   * Kubernetes would put these back, or undo a restart without them, and Helm's keeps an object
   * from deletion. So no list of the user's can drop them.
   */
  private static final List<String> ESSENTIAL =
      List.of(
          WellKnownKeys.HELM_POLICY,
          "kubectl.kubernetes.io/restartedAt",
          "deployment.kubernetes.io/*",
          "deprecated.daemonset.template.generation",
          "kubernetes.io/metadata.name",
          "pv.kubernetes.io/*",
          "volume.*kubernetes.io/*",
          "batch.kubernetes.io/*",
          "controller-uid",
          "job-name",
          "kubernetes.io/service-account.*");

  private static final List<String> METADATA =
      List.of("/metadata", "/spec/template/metadata", "/spec/jobTemplate/spec/template/metadata");

  private static final Tolerance NONE = new Tolerance(List.of(), List.of(), null);

  private Tolerances() {}

  /** Null if the defaults hold for this object. */
  static @Nullable Tolerance of(@Nullable Drift drift, ObjectRef ref) {
    if (drift == null) {
      return null;
    }
    List<String> paths = new ArrayList<>();
    List<String> managers = new ArrayList<>();
    for (Drift.Rule rule : requireNonNullElse(drift.ignore(), List.<Drift.Rule>of())) {
      if (fits(rule.kind(), ref.getKind())
          && fits(rule.namespace(), ref.getNamespace())
          && fits(rule.name(), ref.getName())) {
        paths.addAll(requireNonNullElse(rule.paths(), List.of()));
        managers.addAll(requireNonNullElse(rule.managers(), List.of()));
      }
    }
    List<String> preserve =
        drift.foreignMetadata() == Drift.ForeignMetadata.Remove
            ? requireNonNullElse(drift.preserve(), PRESERVE)
            : null;
    return paths.isEmpty() && managers.isEmpty() && preserve == null
        ? null
        : new Tolerance(paths, managers, preserve);
  }

  /** Call it before what was last seen is replaced by something with another fingerprint. */
  static void keepBaseline(Member member, TrackedObject object) {
    Sighting live = object.getLive();
    Applied applied = object.getApplied();
    if (live != null
        && applied != null
        && applied.getUid().equals(live.getUid())
        && applied.getFingerprint().equals(live.getFingerprint())) {
      String id = Identity.of(object.getRef());
      member.baselines.put(id, new Text(member.live.require(id).getValue()));
    }
  }

  /** Notes in the object's sighting which differences count. */
  static void judge(Member member, TrackedObject object) {
    Sighting live = object.getLive();
    if (live == null || live.getUid() == null) {
      return;
    }
    live.setExcused(false);
    live.setStrays(List.of());
    PluginClaim winner = Claims.winner(object).orElse(null);
    if (winner == null) {
      return;
    }
    live.setUntrackedFields(UntrackedFields.hash(member, object, live, winner));
    String id = Identity.of(object.getRef());
    Text baseline = member.baselines.get(id);
    List<JsonPointer> placeholders =
        baseline == null ? List.of() : Placeholders.in(Draft.manifest(member, object, winner));
    boolean mayBeProviders = baseline != null && ProviderEdits.appliesTo(object.getRef());
    if (winner.getTolerance() == null && placeholders.isEmpty() && !mayBeProviders) {
      return;
    }
    Tolerance tolerance = requireNonNullElse(winner.getTolerance(), NONE);
    JsonNode json = Json.parse(member.live.require(id).getValue());
    Ignoring ignoring = new Ignoring(tolerance, json);
    if (baseline != null) {
      JsonNode applied = Json.parse(baseline.getValue());
      List<String> edited = ProviderEdits.since(applied, json);
      live.setExcused(
          (winner.getTolerance() != null || !placeholders.isEmpty() || !edited.isEmpty())
              && ignoring.excusesChangesSince(applied, placeholders, new FieldPatterns(edited)));
    }
    if (tolerance.getPreserve() != null) {
      live.setStrays(strays(json, tolerance.getPreserve(), ignoring));
    }
  }

  /**
   * Judges again an object that counts as edited, since the release that stored that verdict may
   * have known fewer providers. Returns whether it is excused now.
   */
  static boolean excuseProviders(Member member, TrackedObject object) {
    Sighting live = object.getLive();
    if (live == null || live.getExcused() || !ProviderEdits.appliesTo(object.getRef())) {
      return false;
    }
    judge(member, object);
    return live.getExcused();
  }

  /** What the server or a webhook adds has no manager, and would only come back. */
  private static List<String> strays(JsonNode live, List<String> preserve, Ignoring ignoring) {
    List<String> strays = new ArrayList<>();
    for (String metadata : METADATA) {
      for (String map : List.of(metadata + "/labels", metadata + "/annotations")) {
        for (String key : new TreeSet<>(live.at(map).propertyNames())) {
          JsonPointer field = JsonPointer.compile(map).appendProperty(key);
          boolean spared =
              WellKnownKeys.includes(key)
                  || KeyPatterns.anyMatches(preserve, key)
                  || KeyPatterns.anyMatches(ESSENTIAL, key);
          if (!spared && ignoring.isHeldByOthersAlone(field) && !ignoring.ignores(field, field)) {
            strays.add(field.toString());
          }
        }
      }
    }
    return strays;
  }

  private static boolean fits(@Nullable String wanted, String actual) {
    return wanted == null || wanted.equals(actual);
  }
}
