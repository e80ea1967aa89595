package dev.fleetstream.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds the Kubernetes binaries, and fills the cache when there are none. */
final class BinaryLocator {
  private static final String ASSETS = "KUBEBUILDER_ASSETS";

  private final Map<String, String> environment;
  private final Optional<EnvtestRelease> release;
  private final Consumer<String> progress;

  BinaryLocator(
      Map<String, String> environment,
      Optional<EnvtestRelease> release,
      Consumer<String> progress) {
    this.environment = environment;
    this.release = release;
    this.progress = progress;
  }

  KubeBinaries locate() {
    return variable(ASSETS).map(BinaryLocator::given).orElseGet(this::cached);
  }

  // A mistake in an explicit setting is reported, not hidden behind a large download.
  private static KubeBinaries given(Path folder) {
    KubeBinaries binaries = new KubeBinaries(folder);
    if (!binaries.missing().isEmpty()) {
      throw new SandboxException(
          "%s is %s, which has no executable %s. Correct it, or unset it to have them installed."
              .formatted(ASSETS, folder, String.join(", ", binaries.missing())));
    }
    return binaries;
  }

  private KubeBinaries cached() {
    Path home = variable("HOME").orElseGet(() -> Path.of(System.getProperty("user.home")));
    Path cache =
        variable("XDG_CACHE_HOME")
            .orElse(home.resolve(".cache"))
            .resolve("fleetstream")
            .toAbsolutePath();
    Path prefix = cache.resolve("kubernetes-1.34");
    KubeBinaries binaries = new KubeBinaries(prefix.resolve("bin"));
    if (!binaries.missing().isEmpty()) {
      FolderLock lock = awaitTurn(cache);
      try (lock) {
        if (!binaries.missing().isEmpty()) {
          install(cache, prefix);
        }
      } catch (IOException e) {
        throw SandboxException.because("cannot install the Kubernetes binaries in " + cache, e);
      }
    }
    return binaries;
  }

  private FolderLock awaitTurn(Path cache) {
    Optional<FolderLock> lock = FolderLock.tryClaim(cache);
    if (lock.isEmpty()) {
      progress.accept("Waiting for another process that is installing into " + cache);
    }
    while (lock.isEmpty()) {
      try {
        Thread.sleep(200);
      } catch (InterruptedException e) {
        throw SandboxException.interrupted("waiting for " + cache, e);
      }
      lock = FolderLock.tryClaim(cache);
    }
    return lock.get();
  }

  private void install(Path cache, Path prefix) throws IOException {
    List<String> tried = new ArrayList<>(List.of(ASSETS + ": not set", prefix + ": not there"));
    List<Installer> installers = new ArrayList<>(CondaInstaller.onPath(environment, cache));
    if (installers.isEmpty()) {
      tried.add("micromamba, mamba, conda: none is on the PATH");
    }
    release.ifPresentOrElse(
        installers::add, () -> tried.add("the envtest release: there is none for this platform"));
    // Only a rename fills the cache, so an install that is cut short never counts as one.
    Path staging = cache.resolve("incomplete");
    for (Installer installer : installers) {
      progress.accept("Installing etcd, kube-apiserver and kubectl " + installer.description());
      delete(staging);
      try {
        installer.install(staging);
        List<String> missing = new KubeBinaries(staging.resolve("bin")).missing();
        if (!missing.isEmpty()) {
          throw new SandboxException("it did not provide " + String.join(", ", missing));
        }
        delete(prefix);
        Files.move(staging, prefix, StandardCopyOption.ATOMIC_MOVE);
        return;
      } catch (SandboxException e) {
        if (Thread.currentThread().isInterrupted()) {
          throw e;
        }
        tried.add("installing " + installer.description() + ": " + e.getMessage());
      }
    }
    delete(staging);
    throw new SandboxException(
        """
        cannot find or install etcd, kube-apiserver and kubectl. Tried:
          - %s
        Install micromamba and run this again, or set %s to a folder with those three programs \
        (Kubernetes 1.34).\
        """
            .formatted(String.join("\n  - ", tried), ASSETS));
  }

  private Optional<Path> variable(String name) {
    return Optional.ofNullable(environment.get(name))
        .filter(value -> !value.isEmpty())
        .map(Path::of);
  }

  private static void delete(Path folder) throws IOException {
    if (Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
      try (Stream<Path> tree = Files.walk(folder)) {
        for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(path);
        }
      }
    }
  }
}
