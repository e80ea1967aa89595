package dev.fleetstream.eventsource.hub;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.eventsource.watch.Backoff;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.schemas.resource.PluginStatus;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Fetches and polls the remote sources. It does so out of turn, so that a slow server delays no
 * other plugin.
 */
final class Remotes {
  private static final Duration LONGEST_RETRY = Duration.ofSeconds(30);

  private final class Poll {
    final Remote remote;
    final Strand own = strand.child();
    final Backoff backoff = new Backoff(LONGEST_RETRY);
    Content content;
    Content.@Nullable Read lastGood;

    Poll(Remote remote) {
      this.remote = remote;
      this.content = new Content.Unreadable(PluginStatus.FETCHING + remote.origin(), true);
      fetch();
    }

    void fetch() {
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
      if (result instanceof Content.Read read) {
        lastGood = read;
        backoff.reset();
        remote
            .interval()
            .ifPresent(
                interval ->
                    own.after(
                        Collections.max(List.of(interval, Duration.ofSeconds(1))), this::fetch));
      } else {
        own.after(backoff.next(), this::fetch);
      }
      if (!result.equals(content)) {
        content = result;
        onChange.accept(remote.plugin());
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
    }
  }
}
