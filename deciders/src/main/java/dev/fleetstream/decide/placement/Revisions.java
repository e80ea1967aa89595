package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.Edition;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Numbers a plugin's contents, and keeps those that clusters have or may return to. */
record Revisions(Fleet fleet, PluginEntry plugin) {
  /** Besides those that are needed. */
  private static final int KEPT = 5;

  /** By hash. */
  static Table<Edition> editions(Fleet fleet, String plugin) {
    return fleet.step.table("edition", Edition.class).under(plugin);
  }

  /** Content that differs from the latest is a new revision, even if an earlier one had it. */
  void take(Edition edition, @Nullable String commit) {
    editions().put(edition.getHash(), edition);
    if (edition.getHash().equals(plugin.getRevisionHash())) {
      return;
    }
    int number = plugin.getRevision() + 1;
    String created = Instant.ofEpochMilli(fleet.step.now()).toString();
    plugin.setRevision(number);
    plugin.setRevisionHash(edition.getHash());
    plugin.setRevisions(
        Stream.concat(
                plugin.getRevisions().stream(),
                Stream.of(new Revision(number, edition.getHash(), created, commit, false)))
            .toList());
    fleet.step.note(
        Finding.NewRevision,
        "revision " + number + (commit == null ? "" : ", from commit " + commit),
        null,
        edition.getPlugin(),
        null);
    new Rollouts(fleet, plugin).begin();
  }

  Optional<Revision> find(int number) {
    return plugin.getRevisions().stream()
        .filter(revision -> revision.getNumber() == number)
        .findFirst();
  }

  Optional<Edition> edition(int number) {
    return find(number).map(revision -> editions().get(revision.getHash()));
  }

  boolean haveEqualContent(int one, int other) {
    return find(one).isPresent()
        && find(one).map(Revision::getHash).equals(find(other).map(Revision::getHash));
  }

  void forgetOld() {
    Set<Integer> needed = needed();
    plugin.setRevisions(
        plugin.getRevisions().stream()
            .filter(
                revision ->
                    revision.getNumber() > plugin.getRevision() - KEPT
                        || needed.contains(revision.getNumber()))
            .toList());
    List<String> kept = plugin.getRevisions().stream().map(Revision::getHash).toList();
    editions().ids().stream().filter(hash -> !kept.contains(hash)).forEach(editions()::remove);
  }

  List<PluginStatus.Revision> status() {
    Set<Integer> needed = needed();
    return plugin.getRevisions().stream()
        .map(
            each ->
                new PluginStatus.Revision(
                    each.getNumber(),
                    each.getHash(),
                    each.getCreated(),
                    each.getCommit(),
                    each.getReleased(),
                    needed.contains(each.getNumber())))
        .toList();
  }

  private Set<Integer> needed() {
    Progress progress = plugin.getProgress();
    Set<Integer> needed =
        new HashSet<>(List.of(plugin.getRevision(), progress.getTarget(), progress.getStable()));
    Table<Pairing> pairings = fleet.pairings(plugin.getObject().getName());
    for (String cluster : pairings.ids()) {
      Pairing pairing = pairings.require(cluster);
      needed.addAll(List.of(pairing.getGranted(), pairing.getRunning(), pairing.getRevision()));
      needed.add(pairing.getUnverified() ? pairing.getCompared() : 0);
    }
    return needed;
  }

  private Table<Edition> editions() {
    return editions(fleet, plugin.getObject().getName());
  }
}
