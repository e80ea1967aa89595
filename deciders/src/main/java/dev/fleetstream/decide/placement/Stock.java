package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.Edition;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.core.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Lets go of the revisions, renders and chunks that a plugin has no more use for. */
record Stock(Fleet fleet, Shipments shipments, PluginEntry plugin) {
  void tidy() {
    Revisions revisions = new Revisions(fleet, plugin);
    revisions.forgetOld();
    Set<Integer> sent = new TreeSet<>();
    Set<String> used = new TreeSet<>();
    Set<String> held = new TreeSet<>();
    Table<Pairing> pairings = fleet.pairings(name());
    for (String cluster : pairings.ids()) {
      sent.add(pairings.require(cluster).getRevision());
      used.addAll(pairings.require(cluster).getRenders());
      used.addAll(pairings.require(cluster).getAwaitedRenders());
      Optional.ofNullable(pairings.require(cluster).getHeldPrune()).ifPresent(held::add);
    }
    new Holds(fleet, plugin).forgetPrunesBut(held);
    Renders renders = new Renders(fleet, name());
    // A rollback, and a wave after it, have to find the render that the cluster had, random values
    // and all.
    renders.dropUnless(
        render ->
            used.contains(render.getRequest().getId())
                || render.getRevisions().stream()
                    .anyMatch(
                        number ->
                            (number != plugin.getProgress().getTarget()
                                    || Rollouts.isUnderWay(plugin.getProgress()))
                                && revisions.find(number).isPresent()));
    shipments.releaseAllBut(
        name(),
        Stream.concat(
                sent.stream()
                    .flatMap(number -> revisions.edition(number).stream())
                    .flatMap(edition -> edition.getContent().stream()),
                renders.content(used::contains))
            .toList());
  }

  /**
   * Call it only on a watcher's change: at any other time, chunks may be ahead of the record that
   * names them.
   */
  void discardChunksBut(List<ContentPart> latest) {
    Table<Edition> editions = Revisions.editions(fleet, name());
    List<ContentPart> kept = new ArrayList<>(latest);
    editions.ids().forEach(hash -> kept.addAll(editions.require(hash).getContent()));
    new Renders(fleet, name()).content(id -> true).forEach(kept::add);
    shipments.discardAllBut(name(), kept);
  }

  private String name() {
    return plugin.getObject().getName();
  }
}
