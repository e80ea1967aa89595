package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Obstacle;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.ObstacleReason;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Tells the decision whenever something starts or ceases to stand in an object's way. A report has
 * room for one example, and these let readers list them all.
 *
 * @param known by plugin, then key
 */
public record Obstacles(Step step, ValueTable<Obstacle> known) {
  private static final int DETAIL_LENGTH = 1_000;
  private static final String UNSERVED = "unserved";

  /** A null trouble ends the obstacle, here and below. */
  public void ofClaim(String plugin, ObjectRef object, @Nullable Conclusion trouble) {
    set(plugin, "own/" + Identity.of(object), object, trouble);
  }

  void ofHook(String plugin, String id, ObjectRef object, @Nullable Conclusion trouble) {
    set(plugin, "hooked/" + id, object, trouble);
  }

  /** Replaces the objects that a plugin's render left out, as their API is not served. */
  public void ofRender(String plugin, List<Rendering.Unserved> unserved) {
    ValueTable<Obstacle> before = known.under(plugin).under(UNSERVED);
    SortedSet<String> over = new TreeSet<>(before.ids());
    for (Rendering.Unserved object : unserved) {
      String id = Identity.of(object.ref());
      over.remove(id);
      ObstacleReason reason =
          object.optional() ? ObstacleReason.OptionalApiNotServed : ObstacleReason.ApiNotServed;
      set(
          plugin,
          UNSERVED + "/" + id,
          object.ref(),
          reason.with(ObjectRefs.describe(object.ref()), Identity.api(object.ref())));
    }
    over.forEach(id -> set(plugin, UNSERVED + "/" + id, before.require(id).getObject(), null));
  }

  /** For an object that no plugin has. Its own record says whether it is reported. */
  public void ofUnwanted(ObjectRef object, @Nullable Conclusion trouble) {
    step.report(obstacle("", "unwanted/" + Identity.of(object), object, trouble));
  }

  private void set(String plugin, String key, ObjectRef object, @Nullable Conclusion trouble) {
    Obstacle before = known.under(plugin).get(key);
    Obstacle obstacle = obstacle(plugin, key, object, trouble);
    if (trouble == null ? before == null : obstacle.equals(before)) {
      return;
    }
    if (trouble == null) {
      known.under(plugin).remove(key);
    } else {
      known.under(plugin).put(key, obstacle);
    }
    step.report(obstacle);
  }

  private static Obstacle obstacle(
      String plugin, String key, ObjectRef object, @Nullable Conclusion trouble) {
    return trouble == null
        ? new Obstacle(plugin, key, object, null, "", "", List.of())
        : new Obstacle(
            plugin,
            key,
            object,
            trouble.reason().finding().name(),
            "",
            trouble.reason().name(),
            trouble.details().stream().map(detail -> Phrases.cut(detail, DETAIL_LENGTH)).toList());
  }
}
