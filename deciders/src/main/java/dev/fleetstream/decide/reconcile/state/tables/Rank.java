package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.objects.ObjectRefs;

/** The order in which one plugin's objects are written. They are deleted in the reverse. */
public final class Rank {
  /** The ranks below this one are for applying, the others for deleting. */
  public static final int FIRST_DELETE = 5;

  /**
   * The deletes below this rank wait for no write: of generated objects whose parents have gone,
   * and of objects that block their successors.
   */
  public static final int FIRST_PRUNE = 2 * FIRST_DELETE;

  /**
   * The deletes from this rank on are of what Pods may use: ConfigMaps, Secrets, accounts, roles
   * and the like.
   */
  public static final int FIRST_USED_BY_PODS = FIRST_PRUNE + 3;

  public static final int COUNT = 3 * FIRST_DELETE;

  private Rank() {}

  /** The controller manager deletes a token Secret that comes before its ServiceAccount. */
  public static int forApplying(ObjectRef ref, boolean accountToken) {
    return forApplying(ref) + (accountToken ? 1 : 0);
  }

  public static int forApplying(ObjectRef ref) {
    String group = ObjectRefs.group(ref.getApiVersion());
    return switch (group + "/" + ref.getKind()) {
      case "/Namespace", "apiextensions.k8s.io/CustomResourceDefinition" -> 0;
      case "/Pod", "/ReplicationController" -> 2;
      default ->
          switch (group) {
            case "apps", "batch" -> 2;
            // Until its workload runs, a webhook would refuse the plugin's other objects.
            case "admissionregistration.k8s.io", "apiregistration.k8s.io" -> 4;
            case "",
                "policy",
                "rbac.authorization.k8s.io",
                "scheduling.k8s.io",
                "storage.k8s.io",
                "node.k8s.io" ->
                1;
            // A custom resource goes before the operator that must clear its finalizer.
            default -> 3;
          };
    };
  }

  public static int forDeleting(ObjectRef ref, boolean early) {
    return (early ? FIRST_PRUNE : COUNT) - 1 - forApplying(ref);
  }
}
