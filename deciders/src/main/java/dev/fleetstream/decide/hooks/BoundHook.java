package dev.fleetstream.decide.hooks;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.schemas.resource.Hook;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A hook as it stands on one cluster.
 *
 * @param hook with the templates of its target filled in
 * @param stamp changes with any of the hook's inputs but the target
 * @param readsObject its result may depend on the target
 * @param admissionMark what its admission policy writes on a Pod; null if it has none. Stores hold
 *     it under an earlier name.
 */
public record BoundHook(
    Hook hook,
    String stamp,
    boolean readsObject,
    @JsonProperty("birthmark") @Nullable String admissionMark) {
  /** The scopes in which its targets are found. */
  public List<WatchScope> scopes() {
    Hook.Target target = hook.target();
    String selector = target.selector() == null ? "" : target.selector().asText();
    List<WatchScope> scopes = new ArrayList<>();
    scopes.add(
        new WatchScope(
            target.apiVersion(),
            target.kind(),
            selector.isEmpty() ? null : selector,
            target.namespace(),
            target.name(),
            null));
    if (Pods.isPod(target.apiVersion(), target.kind())) {
      // The selector is about the template's labels, by which the server cannot select.
      Pods.WORKLOADS.forEach(
          workload ->
              scopes.add(
                  new WatchScope(
                      workload.apiVersion(),
                      workload.kind(),
                      null,
                      target.namespace(),
                      target.name(),
                      null)));
    }
    return scopes;
  }
}
