package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.ObstacleReason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sets the conditions that an object has for the plugins that hook it, and the obstacles that
 * follow from them.
 */
public final class HookConditions {
  /** The most severe first. */
  private static final List<Map.Entry<ObjectCondition, ObstacleReason>> TROUBLES =
      List.of(
          Map.entry(ObjectCondition.HOOK_FAILED, ObstacleReason.HookFailed),
          Map.entry(ObjectCondition.HOOK_LOOPING, ObstacleReason.HookLoop),
          Map.entry(ObjectCondition.HOOK_WITHHELD, ObstacleReason.HookWithheld),
          Map.entry(ObjectCondition.HOOK_BLOCKED, ObstacleReason.HookBlocked),
          Map.entry(ObjectCondition.HOOK_DRIFTED, ObstacleReason.HookDrifted),
          Map.entry(ObjectCondition.UNPATCHED, ObstacleReason.PodUnpatched),
          Map.entry(ObjectCondition.EVICTABLE, ObstacleReason.PodAwaitsEviction),
          Map.entry(ObjectCondition.HOOK_UNHEALTHY, ObstacleReason.HookedObjectUnhealthy));

  private HookConditions() {}

  /**
   * Returns the keys, for the object's record.
   *
   * @param next a message, which may be empty, for each key from {@link ObjectCondition#of}
   */
  public static List<String> replace(
      ClusterTables tables,
      String id,
      ObjectRef object,
      List<String> old,
      SortedMap<String, String> next) {
    for (String plugin : pluginsIn(Stream.concat(old.stream(), next.keySet().stream()).toList())) {
      Optional<Conclusion> trouble =
          TROUBLES.stream()
              .flatMap(
                  each ->
                      Stream.ofNullable(next.get(each.getKey().of(plugin)))
                          .map(message -> each.getValue().with(message)))
              .findFirst();
      if (trouble.isPresent()
          || TROUBLES.stream().anyMatch(each -> old.contains(each.getKey().of(plugin)))) {
        tables.obstacles.ofHook(plugin, id, object, trouble.orElse(null));
      }
    }
    tables.conditions.moveHooked(id, old, next);
    return List.copyOf(next.keySet());
  }

  /** Adds the conditions that follow from one matching hook. */
  public static void addRun(
      Map<String, String> conditions, HookRun run, ObjectRef object, @Nullable String unhealthy) {
    String name = ObjectRefs.describe(object);
    conditions.put(ObjectCondition.HOOKED.of(run.getPlugin()), "");
    if (run.getError() != null) {
      conditions.put(
          ObjectCondition.HOOK_FAILED.of(run.getPlugin()),
          "hook %s on %s: %s".formatted(run.getHook(), name, run.getError()));
    } else if (run.getContributed()
        && unhealthy != null
        && object.getApiVersion().equals("apps/v1")) {
      conditions.put(ObjectCondition.HOOK_UNHEALTHY.of(run.getPlugin()), name + ": " + unhealthy);
    }
  }

  public static List<String> pluginsIn(List<String> keys) {
    return keys.stream().map(ObjectCondition::pluginIn).distinct().toList();
  }
}
