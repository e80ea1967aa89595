package dev.fleetstream.decide.reconcile.helm;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RunningHelmHook;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;
import java.util.stream.Stream;

/** Says which Helm hook a plugin waits for, why that cannot finish, and how to go on. */
public record HelmHookStatus(ClusterTables tables, HelmHookTable table, String plugin) {
  /**
   * Helm's default timeout. A delete hook that takes longer is reported as failed, and is still
   * awaited.
   */
  static final long TIMEOUT_MILLIS = 300_000;

  public Optional<String> running() {
    return releases()
        .flatMap(
            release ->
                Stream.ofNullable(release.getRunning())
                    .map(
                        running ->
                            "running " + describe(release, running.getRef()) + remedy(release)))
        .findFirst();
  }

  public Optional<String> failure() {
    return releases()
        .flatMap(release -> trouble(release).map(why -> why + remedy(release)).stream())
        .findFirst();
  }

  /** Why the release's present hook cannot finish; empty if it may yet. */
  Optional<String> trouble(ReleaseState release) {
    RunningHelmHook running = release.getRunning();
    if (running == null) {
      // The API of an install or upgrade hook is awaited like that of any object.
      return HelmStates.event(release).matches(".*-(delete|rollback)")
          ? table
              .next(release)
              .filter(hook -> hook.getClaim() == null)
              .map(
                  hook ->
                      describe(release, hook.getRef())
                          + " cannot run, as the cluster does not serve "
                          + Identity.api(hook.getRef()))
          : Optional.empty();
    }
    String hook = describe(release, running.getRef());
    if (running.getFailure() != null) {
      return Optional.of(
          "%s: %s. To run it again, %srun `%s`"
              .formatted(
                  hook,
                  running.getFailure().replaceFirst("\\.$", ""),
                  running.getStays() ? "delete it, or " : "",
                  annotate(WellKnownKeys.RETRY_HOOKS, "$(date +%s)")));
    }
    TrackedObject object = tables.findObject(Identity.of(running.getRef())).orElse(null);
    if (object != null && object.getWrites().getError() != null) {
      return Optional.of(
          hook + " cannot run: " + object.getWrites().getError().replaceFirst("\\.$", ""));
    }
    return HelmStates.isLeaving(release)
            && tables.step.now() >= running.getStarted() + TIMEOUT_MILLIS
        ? Optional.of(hook + " has not finished within 5 minutes")
        : Optional.empty();
  }

  private String remedy(ReleaseState release) {
    return HelmStates.isLeaving(release)
        ? ". To go on without the delete hooks, run `"
            + annotate(WellKnownKeys.SKIP_DELETE_HOOKS, tables.name())
            + "`"
        : "";
  }

  private String annotate(String key, String value) {
    return "kubectl annotate --overwrite fleetplugin %s %s=%s".formatted(plugin, key, value);
  }

  private static String describe(ReleaseState release, ObjectRef hook) {
    return "the " + HelmStates.event(release) + " hook " + ObjectRefs.describe(hook);
  }

  private Stream<ReleaseState> releases() {
    return tables.installation(plugin).getHelm().getStates().stream();
  }
}
