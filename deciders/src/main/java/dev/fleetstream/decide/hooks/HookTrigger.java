package dev.fleetstream.decide.hooks;

import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.schemas.resource.Hook.Verb;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Why hooks are looking at an object. It decides which of those that match it run. */
public sealed interface HookTrigger {
  /** Hooks have arrived or changed, and the object was there already. */
  record Existing() implements HookTrigger {}

  /** Someone else made or changed the object. */
  record Changed(Change change) implements HookTrigger {}

  /**
   * Our own patch has landed. That starts no hook that matched before, but children follow what it
   * changed.
   */
  record OwnWrite(Change change) implements HookTrigger {}

  /**
   * A plugin's manifest has been rendered.
   *
   * @param exists the object is on the cluster already
   */
  record Rendered(boolean exists) implements HookTrigger {}

  /**
   * Why a matching hook does not run; empty if it does.
   *
   * @param earlier null if it did not match until now
   * @param recorded the object has a contribution of the hook
   * @param disturbed someone has changed or removed that
   */
  default Optional<String> obstacle(
      ActiveHook hook, @Nullable HookRun earlier, boolean recorded, boolean disturbed) {
    if (earlier != null
        && !earlier.getStamp().equals(hook.bound().stamp())
        && hook.runsOn(Verb.Evaluate)) {
      return Optional.empty();
    }
    if (disturbed && !hook.corrects()) {
      return Optional.of("drift.mode leaves the change in place");
    }
    if (this instanceof Rendered rendered) {
      return recorded
          ? Optional.empty()
          : needs(hook, earlier != null && rendered.exists() ? Verb.Update : Verb.Create);
    }
    if (earlier == null) {
      return needs(hook, this instanceof Existing ? Verb.Evaluate : Verb.Create);
    }
    if (this instanceof Changed changed) {
      return needs(hook, Verb.Update)
          .or(
              () ->
                  Optional.of(hook.changes())
                      .filter(wanted -> !wanted.passes(changed.change()))
                      .map(wanted -> "the predicate " + wanted.name() + " stopped the change"));
    }
    if (this instanceof Existing) {
      return disturbed ? needs(hook, Verb.Update) : Optional.of("it has no new inputs to evaluate");
    }
    return this instanceof OwnWrite own
            && hook.makesChildren()
            && hook.changesButVersion().passes(own.change())
        ? needs(hook, Verb.Update)
        : Optional.of("the predicate OwnWrite stopped the change");
  }

  private static Optional<String> needs(ActiveHook hook, Verb verb) {
    return hook.runsOn(verb) ? Optional.empty() : Optional.of("its verbs lack " + verb);
  }
}
