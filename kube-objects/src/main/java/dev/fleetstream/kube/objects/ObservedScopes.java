package dev.fleetstream.kube.objects;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.WatchScope;
import org.jspecify.annotations.Nullable;

/** The watches that a cluster's spec.observe asks for. Their ids tell them from those of hooks. */
public final class ObservedScopes {
  private static final String PREFIX = "observe:";

  private ObservedScopes() {}

  public static WatchScope of(String apiVersion, String kind, @Nullable String namespace) {
    return new WatchScope(
        apiVersion, kind, null, namespace, null, PREFIX + requireNonNullElse(namespace, ""));
  }

  public static boolean includes(@Nullable String scopeId) {
    return scopeId != null && scopeId.startsWith(PREFIX);
  }
}
