package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;

/**
 * Each plugin's index of the objects that it hooks. Counting them tells its state without reading
 * any.
 */
record Flags(Member member) {
  /**
   * Replaces an object's flags, and returns their keys.
   *
   * @param wanted a sentence for each {@link Flag#of}
   */
  List<String> set(
      String id, ObjectRef object, List<String> old, SortedMap<String, String> wanted) {
    new Obstacles(member).ofFlags(id, object, old, wanted);
    for (String key : old) {
      member.flags.under(key).remove(id);
      count(key, -1);
    }
    wanted.forEach(
        (key, sentence) -> {
          member.flags.under(key).put(id, new Text(sentence));
          count(key, 1);
        });
    return List.copyOf(wanted.keySet());
  }

  List<String> objects(String plugin, Flag flag, int limit) {
    return limit <= 0 ? List.of() : member.flags.under(flag.of(plugin)).idsAfter("", limit);
  }

  /** The sentence of the first object with this flag. */
  Optional<String> example(String plugin, Flag flag) {
    int count = flag.countIn(member.installations.require(plugin));
    return objects(plugin, flag, Math.min(1, count)).stream()
        .findFirst()
        .map(
            id ->
                member.flags.under(flag.of(plugin)).require(id).getValue()
                    + Phrases.andMore(count));
  }

  private void count(String key, int more) {
    String plugin = key.substring(0, key.indexOf('/'));
    Inventory.count(
        member.installations.require(plugin).getTally(), key.substring(plugin.length() + 1), more);
    member.touched.add(plugin);
  }
}
