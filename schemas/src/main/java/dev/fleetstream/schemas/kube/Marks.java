package dev.fleetstream.schemas.kube;

/** The names that Fleetstream leaves on objects, or reads from them. */
public final class Marks {
  public static final String FIELD_MANAGER = "fleetstream";

  /** Label, set to "true" on every object that a plugin creates. */
  public static final String MANAGED = "fleetstream.dev/managed";

  /** Annotation: the plugins that want the object, separated by commas. */
  public static final String PLUGINS = "fleetstream.dev/plugins";

  /** Annotation: a hash of the desired content. */
  public static final String HASH = "fleetstream.dev/hash";

  /** Annotation, by users: "true" or "false" overrides whether the object is pruned. */
  public static final String PRUNE = "fleetstream.dev/prune";

  /** Annotation, by users: "true" skips the object while its API is not served. */
  public static final String OPTIONAL = "fleetstream.dev/optional";

  /** Annotation on a plugin's object: the other plugins whose hooks are composed into it. */
  public static final String HOOKED_BY = "fleetstream.dev/hooked-by";

  /** Annotation on a foreign object: what hooks have changed in it, so that it can be undone. */
  public static final String HOOKS = "fleetstream.dev/hooks";

  /** Starts the annotations of a Pod that was patched as it was created, one for each hook. */
  public static final String ADMITTED = "admitted.fleetstream.dev/";

  /** Annotation on a FleetPlugin: "managed", or "self" if someone else places it. */
  public static final String LIFECYCLE = "fleetstream.dev/lifecycle";

  /** Keeps a deleted FleetPlugin until its objects are gone. */
  public static final String FINALIZER = "fleetstream.dev/objects";

  /** The only type of Secret that a plugin may name as a source. */
  public static final String MANIFESTS_SECRET_TYPE = "fleetstream.dev/manifests";

  /** The hub namespace of the sealing key, and of what the commands store. */
  public static final String HUB_NAMESPACE = "fleetstream";

  /** kubectl's copy of a whole manifest, Secret values included. */
  public static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

  private Marks() {}

  /** Whether a label or annotation is one of Fleetstream's. */
  public static boolean includes(String key) {
    return key.startsWith("fleetstream.dev/") || key.contains(".fleetstream.dev/");
  }
}
