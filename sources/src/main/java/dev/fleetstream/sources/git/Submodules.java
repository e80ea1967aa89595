package dev.fleetstream.sources.git;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Fetches each submodule of a checkout when it is first read, so that an unused one need not be
 * reachable.
 */
public final class Submodules {
  /** The most symbolic links that are followed, as in Linux. */
  private static final int LINKS = 40;

  private final GitRemote remote;
  private final Path root;

  /** Maps each submodule that is still to be fetched to its parent repository. */
  private final NavigableMap<Path, Path> unfetched = new TreeMap<>();

  public Submodules(GitRemote remote, Path root) {
    this.remote = remote;
    this.root = root;
    discover(root);
  }

  /** Fetches those that a path leads through, by way of links too. */
  void fetchTowards(Path path) {
    try {
      fetchTowards(path, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void fetchUnder(Path folder, Predicate<Path> wanted) {
    while (true) {
      Optional<Path> next =
          unfetched.keySet().stream()
              .filter(path -> path.startsWith(folder) && wanted.test(path))
              .findFirst();
      if (next.isEmpty()) {
        return;
      }
      fetch(next.get());
    }
  }

  private void fetchTowards(Path path, int links) throws IOException {
    if (unfetched.isEmpty() || links > LINKS || !path.startsWith(root)) {
      return;
    }
    Path current = root;
    for (Path name : root.relativize(path)) {
      current = current.resolve(name);
      if (Files.isSymbolicLink(current)) {
        fetchTowards(
            current.resolveSibling(Files.readSymbolicLink(current)).normalize(), links + 1);
        if (!Files.exists(current)) {
          return;
        }
        current = current.toRealPath();
      }
      fetch(current);
    }
  }

  private void fetch(Path submodule) {
    Path repository = unfetched.remove(submodule);
    if (repository != null) {
      remote.fetchSubmodule(repository, repository.relativize(submodule).toString());
      discover(submodule);
    }
  }

  private void discover(Path repository) {
    if (!Files.isRegularFile(repository.resolve(".gitmodules"), LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    for (String path : remote.submodules(repository)) {
      try {
        unfetched.put(repository.resolve(path), repository);
      } catch (InvalidPathException notInThisLocale) {
        // No path can name it then.
      }
    }
  }
}
