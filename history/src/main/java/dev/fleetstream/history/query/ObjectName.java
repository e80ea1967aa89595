package dev.fleetstream.history.query;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.objects.ObjectRefs;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An object as users name it to kubectl.
 *
 * @param kind in any case, singular, plural or short, and perhaps with its group after a dot
 * @param namespace null for whichever has such an object
 */
public record ObjectName(String kind, String name, @Nullable String namespace) {
  private static final Map<String, String> SHORT =
      Map.ofEntries(
          Map.entry("cj", "cronjob"),
          Map.entry("cm", "configmap"),
          Map.entry("crd", "customresourcedefinition"),
          Map.entry("deploy", "deployment"),
          Map.entry("ds", "daemonset"),
          Map.entry("hpa", "horizontalpodautoscaler"),
          Map.entry("ing", "ingress"),
          Map.entry("netpol", "networkpolicy"),
          Map.entry("no", "node"),
          Map.entry("ns", "namespace"),
          Map.entry("pdb", "poddisruptionbudget"),
          Map.entry("po", "pod"),
          Map.entry("pv", "persistentvolume"),
          Map.entry("pvc", "persistentvolumeclaim"),
          Map.entry("quota", "resourcequota"),
          Map.entry("rs", "replicaset"),
          Map.entry("sa", "serviceaccount"),
          Map.entry("sc", "storageclass"),
          Map.entry("sts", "statefulset"),
          Map.entry("svc", "service"));

  /** Empty if the text is not KIND/NAME. */
  public static Optional<ObjectName> parse(String text, @Nullable String namespace) {
    String[] parts = text.split("/", -1);
    return parts.length == 2 && !parts[0].isEmpty() && !parts[1].isEmpty()
        ? Optional.of(new ObjectName(parts[0], parts[1], namespace))
        : Optional.empty();
  }

  /** Whether it names this kind, in any group. */
  public boolean isOfKind(String other) {
    String word = kind.split("\\.", 2)[0].toLowerCase(Locale.ROOT);
    String singular = other.toLowerCase(Locale.ROOT);
    return List.of(singular, singular + "s", singular + "es", singular.replaceFirst("y$", "ies"))
        .contains(SHORT.getOrDefault(word, word));
  }

  /** As for kubectl, a namespace means nothing to a kind that has none. */
  public boolean matches(ObjectRef ref) {
    String[] parts = kind.split("\\.", 2);
    return isOfKind(ref.getKind())
        && (parts.length == 1 || parts[1].equalsIgnoreCase(ObjectRefs.group(ref.getApiVersion())))
        && (namespace == null
            || ref.getNamespace().isEmpty()
            || namespace.equals(ref.getNamespace()));
  }

  /** The name of an object, with its kind qualified by its group. */
  public static ObjectName of(ObjectRef ref) {
    String group = ObjectRefs.group(ref.getApiVersion());
    return new ObjectName(
        ref.getKind() + (group.isEmpty() ? "" : "." + group),
        ref.getName(),
        ref.getNamespace().isEmpty() ? null : ref.getNamespace());
  }

  @Override
  public String toString() {
    return kind + "/" + name + (namespace == null ? "" : " -n " + namespace);
  }
}
