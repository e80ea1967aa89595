package dev.fleetstream.kube.fields;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Patterns for the keys of labels and annotations, in which * stands for any text. */
public final class KeyPatterns {
  /**
   * The keys by which other tools track their objects. If one were copied, that tool would adopt
   * the copy, and prune it.
   */
  private static final List<String> TRACKING =
      List.of(
          "app.kubernetes.io/instance",
          "app.kubernetes.io/managed-by",
          "*argocd.argoproj.io/*",
          "*fluxcd.io/*",
          "*helm.sh/*",
          "*cattle.io/*",
          "*projectsveltos.io/*",
          "*open-cluster-management.io/*",
          "kapp.k14s.io/*",
          "applyset.kubernetes.io/*",
          "config.k8s.io/*",
          "*config.kubernetes.io/*",
          "cli-utils.sigs.k8s.io/*",
          "configmanagement.gke.io/*",
          "configsync.gke.io/*",
          "pulumi.com/*",
          "kluctl.io/*",
          "crossplane.io/*",
          "olm.*",
          "operator-sdk/*",
          "kubectl.kubernetes.io/*",
          "deployment.kubernetes.io/*",
          "deprecated.daemonset.template.generation",
          "pod-template-hash",
          "controller-revision-hash",
          "kubernetes.io/metadata.name");

  private KeyPatterns() {}

  public static boolean anyMatches(List<String> patterns, String key) {
    return patterns.stream().anyMatch(pattern -> matches(pattern, key));
  }

  /** Whether another tool tracks its objects by this label or annotation. */
  public static boolean isTracking(String key) {
    return anyMatches(TRACKING, key);
  }

  /** The entries to pass on. A tracking key has to be named in full. */
  public static SortedMap<String, String> pick(
      @Nullable List<String> patterns, Map<String, String> entries) {
    List<String> wanted = requireNonNullElse(patterns, List.of());
    SortedMap<String, String> picked = new TreeMap<>(entries);
    picked
        .keySet()
        .removeIf(
            key ->
                WellKnownKeys.includes(key)
                    || key.equals(WellKnownKeys.LAST_APPLIED)
                    || !(wanted.contains(key) || (anyMatches(wanted, key) && !isTracking(key))));
    return picked;
  }

  private static boolean matches(String pattern, String key) {
    String[] parts = pattern.split("\\*", -1);
    if (parts.length == 1) {
      return pattern.equals(key);
    }
    int from = key.startsWith(parts[0]) ? parts[0].length() : -1;
    for (int i = 1; i < parts.length - 1 && from >= 0; i++) {
      int found = key.indexOf(parts[i], from);
      from = found < 0 ? -1 : found + parts[i].length();
    }
    return from >= 0 && key.substring(from).endsWith(parts[parts.length - 1]);
  }
}
