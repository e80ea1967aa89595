package dev.fleetstream.eventsource.hub;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.eventsource.watch.Backoff;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fetches and polls the remote sources. It does so out of turn, so that a slow server delays no
 * other plugin. The sources that follow one Git ref move together, though, as one commit may hand
 * an object from plugin to plugin, or upgrade a plugin with its dependency.
 */
final class Remotes {
  private static final Duration LONGEST_RETRY = Duration.ofSeconds(30);

  private final class Poll {
    final Remote remote;
    final Strand own = strand.child();
    final Backoff backoff = new Backoff(LONGEST_RETRY);
    Content content;
    Content.@Nullable Read lastGood;

    /** What the last fetch gave, while it waits for the other sources of its ref. */
    @Nullable Content fetched;

    boolean fetching;

    /** A commit has been found since the running fetch began. */
    boolean outdated;

    /** Another source of its ref has found a commit, and waits for this one. */
    boolean asked;

    Runnable cancelNext = () -> {};

    Poll(Remote remote) {
      this.remote = remote;
      this.content = new Content.Unreadable(PluginStatus.FETCHING + remote.origin(), true);
      fetch();
    }

    void fetch() {
      cancelNext.run();
      fetching = true;
      outdated = false;
      Shareables secrets = shareables;
      Content.Read last = lastGood;
      own.when(
          workshop.fetch(
              () ->
                  Content.attempt(
                      () ->
                          remote.fetch(
                              workshop.fetcher(),
                              secrets.credentials(remote.secret(), workshop.sealing()),
                              workshop.sealing(),
                              last))),
          this::take);
    }

    void take(Content result) {
      fetching = false;
      Optional<String> known = lastGood == null ? Optional.empty() : lastGood.ownCommit();
      if (result instanceof Content.Read read) {
        lastGood = read;
        backoff.reset();
        remote
            .interval(read)
            .ifPresent(
                interval ->
                    cancelNext =
                        own.after(
                            Collections.max(List.of(interval, Duration.ofSeconds(1))),
                            this::fetch));
        if (!read.ownCommit().equals(known) && !asked) {
          onSameRef(remote)
              .filter(other -> other != this)
              .forEach(other -> other.catchUpWith(read));
        }
      } else {
        cancelNext = own.after(backoff.next(), this::fetch);
      }
      fetched = result;
      if (outdated) {
        fetch();
      } else {
        asked = false;
        publishIfComplete(remote);
      }
    }

    void catchUpWith(Content.Read other) {
      if (lastGood != null && lastGood.ownCommit().equals(other.ownCommit())) {
        return;
      }
      asked = true;
      if (!fetching) {
        fetch();
      } else {
        // A first fetch has only just looked the ref up.
        outdated = lastGood != null;
      }
    }
  }

  private final Strand strand;
  private final Workshop workshop;
  private final Consumer<String> onChange;
  private final Map<Remote, Poll> polls = new HashMap<>();
  private Shareables shareables = Shareables.UNKNOWN;

  /** The listener gets the name of a plugin whose content has changed. */
  Remotes(Strand strand, Workshop workshop, Consumer<String> onChange) {
    this.strand = strand;
    this.workshop = workshop;
    this.onChange = onChange;
  }

  /** These are a plugin's from now on. */
  void follow(String plugin, List<Remote> remotes) {
    List<Remote> wanted = remotes.stream().map(Remote::fetched).toList();
    drop(remote -> remote.plugin().equals(plugin) && !wanted.contains(remote));
    wanted.forEach(remote -> polls.computeIfAbsent(remote, Poll::new));
  }

  void keepOnly(Set<String> plugins) {
    drop(remote -> !plugins.contains(remote.plugin()));
  }

  /** The next fetch has the new credentials. */
  void shareablesChanged(Shareables now) {
    shareables = now;
  }

  Content content(Remote remote) {
    Content content = requireNonNull(polls.get(remote.fetched())).content;
    return content instanceof Content.Read read ? remote.complete(read) : content;
  }

  private void drop(Predicate<Remote> which) {
    for (Remote remote : polls.keySet().stream().filter(which).toList()) {
      requireNonNull(polls.remove(remote)).own.close();
      strand.execute(() -> publishIfComplete(remote));
    }
  }

  private void publishIfComplete(Remote remote) {
    List<Poll> group = onSameRef(remote).toList();
    if (group.stream().anyMatch(poll -> poll.asked)) {
      return;
    }
    List<String> changed = new ArrayList<>();
    for (Poll poll : group) {
      if (poll.fetched != null && !poll.fetched.equals(poll.content)) {
        poll.content = poll.fetched;
        changed.add(poll.remote.plugin());
      }
      poll.fetched = null;
    }
    changed.forEach(onChange);
  }

  /** With the source's own poll. */
  private Stream<Poll> onSameRef(Remote remote) {
    return remote.source().git() == null
        ? Stream.ofNullable(polls.get(remote))
        : polls.values().stream().filter(poll -> poll.remote.followsSameRefAs(remote));
  }
}
