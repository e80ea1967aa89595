package dev.fleetstream.decide.drift;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.DriftRules;
import dev.fleetstream.kube.fields.KeyPatterns;
import dev.fleetstream.schemas.resource.Drift;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** What a plugin's drift.ignore and drift.foreignMetadata mean for one object. */
public final class DriftPolicy {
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

  private DriftPolicy() {}

  /** Null if the defaults hold for this object. */
  public static @Nullable DriftRules rulesFor(@Nullable Drift drift, ObjectRef ref) {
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
        : new DriftRules(paths, managers, preserve);
  }

  /**
   * The labels and annotations to remove. What the server or a webhook adds has no field manager,
   * and would only come back.
   */
  public static List<String> foreignMetadata(JsonNode live, DriftRules rules) {
    List<String> preserve = requireNonNull(rules.getPreserve());
    IgnoreRules ignoreRules = new IgnoreRules(rules, live);
    List<String> foreign = new ArrayList<>();
    for (String metadata : METADATA) {
      for (String map : List.of(metadata + "/labels", metadata + "/annotations")) {
        for (String key : new TreeSet<>(live.at(map).propertyNames())) {
          JsonPointer field = JsonPointer.compile(map).appendProperty(key);
          boolean spared =
              WellKnownKeys.includes(key)
                  || KeyPatterns.anyMatches(preserve, key)
                  || KeyPatterns.anyMatches(ESSENTIAL, key);
          if (!spared
              && ignoreRules.isHeldByOthersAlone(field)
              && !ignoreRules.ignores(field, field)) {
            foreign.add(field.toString());
          }
        }
      }
    }
    return foreign;
  }

  private static boolean fits(@Nullable String wanted, String actual) {
    return wanted == null || wanted.equals(actual);
  }
}
