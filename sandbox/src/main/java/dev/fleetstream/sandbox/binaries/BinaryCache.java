package dev.fleetstream.sandbox.binaries;

import dev.fleetstream.sandbox.host.FolderLock;
import dev.fleetstream.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Utils;

/** The programs that Fleetstream has installed, in a folder that its processes share. */
record BinaryCache(HostEnvironment environment, Consumer<String> progress) {
  /**
   * The folder that holds the bundle's programs, which are installed if they are not there.
   *
   * @param fallback tried after conda-forge
   * @param looked the places where the caller has looked, for the message if all fails
   */
  Path provide(Bundle bundle, Optional<? extends BundleInstaller> fallback, List<String> looked) {
    Path cache = environment.cache();
    Path bin = cache.resolve(bundle.folder()).resolve("bin");
    if (!bundle.missingFrom(bin).isEmpty()) {
      FolderLock lock = awaitLock(cache);
      try (lock) {
        if (!bundle.missingFrom(bin).isEmpty()) {
          install(bundle, fallback, new ArrayList<>(looked));
        }
      } catch (IOException e) {
        throw SandboxException.because("cannot install " + bundle.title() + " in " + cache, e);
      }
    }
    return bin;
  }

  private FolderLock awaitLock(Path cache) {
    Optional<FolderLock> lock = FolderLock.tryAcquire(cache);
    if (lock.isEmpty()) {
      progress.accept("Waiting for another process that is installing into " + cache);
    }
    while (lock.isEmpty()) {
      try {
        Thread.sleep(200);
      } catch (InterruptedException e) {
        throw SandboxException.interrupted("waiting for " + cache, e);
      }
      lock = FolderLock.tryAcquire(cache);
    }
    return lock.get();
  }

  private void install(
      Bundle bundle, Optional<? extends BundleInstaller> fallback, List<String> tried)
      throws IOException {
    Path prefix = environment.cache().resolve(bundle.folder());
    tried.add(prefix + ": not there");
    List<BundleInstaller> installers =
        new ArrayList<>(CondaInstaller.onPath(environment, bundle.packages()));
    if (installers.isEmpty()) {
      tried.add("micromamba, mamba, conda: none is on the PATH");
    }
    fallback.ifPresent(installers::add);
    // Only a rename fills the cache, so an install that is cut short never counts as one.
    Path staging = prefix.resolveSibling("incomplete");
    for (BundleInstaller installer : installers) {
      progress.accept("Installing " + bundle.title() + " " + installer.description());
      Utils.delete(staging.toFile());
      try {
        installer.install(staging);
        List<String> missing = bundle.missingFrom(staging.resolve("bin"));
        if (!missing.isEmpty()) {
          throw new SandboxException("it did not provide " + String.join(", ", missing));
        }
        Utils.delete(prefix.toFile());
        Files.move(staging, prefix, StandardCopyOption.ATOMIC_MOVE);
        return;
      } catch (SandboxException e) {
        if (Thread.currentThread().isInterrupted()) {
          throw e;
        }
        tried.add("installing " + installer.description() + ": " + e.getMessage());
      }
    }
    Utils.delete(staging.toFile());
    throw new SandboxException(
        "cannot find or install %s. Tried:\n  - %s\nInstall micromamba and run this again, or %s."
            .formatted(bundle.title(), String.join("\n  - ", tried), bundle.remedy()));
  }
}
