package dev.fleetstream.decide.reconcile.state.tables;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** What a step has changed so far, and so has to judge, dispatch for or report before it ends. */
public final class DirtyItems {
  public record Item(ObjectRole role, String id) {}

  private final Set<Item> objects = new LinkedHashSet<>();
  private final SortedSet<String> plugins = new TreeSet<>();
  private final Map<String, String> pluginFaults = new HashMap<>();
  private boolean unwanted;

  public void object(ObjectRole role, String id) {
    objects.add(new Item(role, id));
  }

  /** Takes out the object that was marked first. */
  public Optional<Item> nextObject() {
    Optional<Item> next = objects.stream().findFirst();
    next.ifPresent(objects::remove);
    return next;
  }

  public void plugin(String plugin) {
    plugins.add(plugin);
  }

  public void plugins(Collection<String> names) {
    plugins.addAll(names);
  }

  /** By name. They stay dirty until the step ends. */
  public List<String> plugins() {
    return List.copyOf(plugins);
  }

  public boolean hasPlugin(String plugin) {
    return plugins.contains(plugin);
  }

  /** The work on a plugin has thrown. */
  void pluginFailed(String plugin, String why) {
    pluginFaults.put(plugin, why);
    plugins.add(plugin);
  }

  public Optional<String> faultOf(String plugin) {
    return Optional.ofNullable(pluginFaults.get(plugin));
  }

  public void unwantedObjects() {
    unwanted = true;
  }

  public boolean hasUnwantedObjects() {
    return unwanted;
  }
}
