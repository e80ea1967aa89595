package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Obstacle;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the decision whenever something starts or ceases to stand in an object's way. A report has
 * room for one example, and these let readers list them all.
 */
record Obstacles(Member member) {
  /** Programs read these names, so they never change. */
  private enum Code {
    Failed,
    Conflict,
    Looping,
    Withheld,
    Drifted,
    Waiting,
    Unhealthy,
    Skipped
  }

  private record Trouble(Code code, String message) {}

  private static final int MESSAGE_LENGTH = 1_000;
  private static final String UNSERVED = "unserved";

  /** The gravest first. */
  private static final List<Slot> TROUBLED =
      List.of(
          Slot.FAILING,
          Slot.UNDELETABLE,
          Slot.CONFLICT,
          Slot.LOOPING,
          Slot.WITHHELD,
          Slot.DRIFTED,
          Slot.TERMINATING,
          Slot.EXPECTING,
          Slot.UNHEALTHY);

  private static final List<Map.Entry<Flag, Code>> FLAGGED =
      List.of(
          Map.entry(Flag.Failed, Code.Failed),
          Map.entry(Flag.Looping, Code.Looping),
          Map.entry(Flag.Withheld, Code.Withheld),
          Map.entry(Flag.Blocked, Code.Waiting),
          Map.entry(Flag.Drifted, Code.Drifted),
          Map.entry(Flag.Lacking, Code.Unhealthy),
          Map.entry(Flag.Evictable, Code.Waiting),
          Map.entry(Flag.Unhealthy, Code.Unhealthy));

  /** For one of a plugin's own objects, before its claim moves to these slots. */
  void ofClaim(TrackedObject object, PluginClaim claim, List<Slot> slots, Need need) {
    Optional<Trouble> trouble =
        TROUBLED.stream()
            .filter(slots::contains)
            .findFirst()
            .map(slot -> trouble(object, slot, need));
    if (trouble.isPresent()
        || TROUBLED.stream().map(Slot::name).anyMatch(claim.getSlots()::contains)) {
      set(
          claim.getPlugin(),
          "own/" + Identity.of(object.getRef()),
          object.getRef(),
          trouble.orElse(null));
    }
  }

  /** For an object that plugins hook, with its flags as {@link Flags#set} takes them. */
  void ofFlags(String id, ObjectRef object, List<String> old, Map<String, String> flags) {
    Stream.concat(old.stream(), flags.keySet().stream())
        .filter(key -> FLAGGED.stream().anyMatch(flag -> key.endsWith("/" + flag.getKey())))
        .map(key -> key.substring(0, key.indexOf('/')))
        .distinct()
        .forEach(
            plugin -> set(plugin, "hooked/" + id, object, trouble(plugin, flags).orElse(null)));
  }

  /** Replaces the objects that a plugin's render left out. */
  void ofRender(String plugin, List<Rendering.Unserved> unserved) {
    Table<Obstacle> known = member.obstacles.under(plugin).under(UNSERVED);
    SortedSet<String> over = new TreeSet<>(known.ids());
    for (Rendering.Unserved object : unserved) {
      String id = Identity.of(object.ref());
      String name = ObjectRefs.describe(object.ref());
      String api = Identity.api(object.ref());
      over.remove(id);
      set(
          plugin,
          UNSERVED + "/" + id,
          object.ref(),
          object.optional()
              ? new Trouble(
                  Code.Skipped,
                  name + " is optional, and is skipped until the cluster serves " + api)
              : new Trouble(Code.Waiting, name + " waits for the cluster to serve " + api));
    }
    over.forEach(id -> set(plugin, UNSERVED + "/" + id, known.require(id).getObject(), null));
  }

  private static Trouble trouble(TrackedObject object, Slot slot, Need need) {
    if (slot.equals(Slot.FAILING) || slot.equals(Slot.UNDELETABLE)) {
      return new Trouble(Code.Failed, requireNonNull(object.getError()));
    } else if (slot.equals(Slot.CONFLICT)) {
      return new Trouble(Code.Conflict, Summaries.conflict(object));
    } else if (slot.equals(Slot.LOOPING)) {
      return new Trouble(Code.Looping, Pacing.describe(object.getRef(), object.getPace()));
    } else if (slot.equals(Slot.WITHHELD)) {
      return new Trouble(Code.Withheld, Summaries.held(object, need));
    } else if (slot.equals(Slot.DRIFTED)) {
      return new Trouble(Code.Drifted, Summaries.held(object, need));
    } else if (slot.equals(Slot.TERMINATING)) {
      return new Trouble(Code.Waiting, Summaries.terminating(object));
    } else if (slot.equals(Slot.EXPECTING)) {
      return new Trouble(Code.Waiting, Summaries.expecting(object));
    }
    return new Trouble(Code.Unhealthy, Summaries.unhealthy(object));
  }

  private static Optional<Trouble> trouble(String plugin, Map<String, String> flags) {
    return FLAGGED.stream()
        .flatMap(
            flag ->
                Stream.ofNullable(flags.get(flag.getKey().of(plugin)))
                    .map(sentence -> new Trouble(flag.getValue(), sentence)))
        .findFirst();
  }

  private void set(String plugin, String key, ObjectRef object, @Nullable Trouble trouble) {
    Table<Obstacle> known = member.obstacles.under(plugin);
    if (trouble != null) {
      Obstacle obstacle =
          new Obstacle(
              plugin,
              key,
              object,
              trouble.code().name(),
              Phrases.cut(trouble.message(), MESSAGE_LENGTH),
              "",
              List.of());
      if (!obstacle.equals(known.get(key))) {
        known.put(key, obstacle);
        member.step.report(obstacle);
      }
    } else if (known.get(key) != null) {
      known.remove(key);
      member.step.report(new Obstacle(plugin, key, object, null, "", "", List.of()));
    }
  }
}
