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
 * Fetches a checkout's submodules when they are first read, so that one which is not may be out of
 * reach.
 */
public final class Submodules {
  /** As in Linux. */
  private static final int LINKS = 40;

  private final GitRemote remote;
  private final Path root;

  /** The repository that holds each. */
  private final NavigableMap<Path, Path> unfetched = new TreeMap<>();

  public Submodules(GitRemote remote, Path root) {
    this.remote = remote;
    this.root = root;
    learn(root);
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
      learn(submodule);
    }
  }

  private void learn(Path repository) {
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
