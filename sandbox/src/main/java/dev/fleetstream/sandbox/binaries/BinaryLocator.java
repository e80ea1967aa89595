package dev.fleetstream.sandbox.binaries;

import dev.fleetstream.sandbox.host.SandboxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Finds the Kubernetes binaries, and fills the cache when there are none. */
final class BinaryLocator {
  private static final String ASSETS = "KUBEBUILDER_ASSETS";
  private static final Bundle KUBERNETES =
      new Bundle(
          "kubernetes-1.34",
          List.of("etcd", "kube-apiserver", "kubectl"),
          List.of("kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"),
          "set " + ASSETS + " to a folder with those three programs (Kubernetes 1.34)");

  private final HostEnvironment environment;
  private final Optional<EnvtestRelease> release;
  private final Consumer<String> progress;

  BinaryLocator(
      Map<String, String> environment,
      Optional<EnvtestRelease> release,
      Consumer<String> progress) {
    this.environment = new HostEnvironment(environment);
    this.release = release;
    this.progress = progress;
  }

  KubeBinaries locate() {
    return new KubeBinaries(
        environment.path(ASSETS).map(BinaryLocator::given).orElseGet(this::cached));
  }

  // A mistake in an explicit setting is reported, not hidden behind a large download.
  private static Path given(Path folder) {
    List<String> missing = KUBERNETES.missingFrom(folder);
    if (!missing.isEmpty()) {
      throw new SandboxException(
          "%s is %s, which has no executable %s. Correct it, or unset it to have them installed."
              .formatted(ASSETS, folder, String.join(", ", missing)));
    }
    return folder;
  }

  private Path cached() {
    List<String> looked = new ArrayList<>(List.of(ASSETS + ": not set"));
    if (release.isEmpty()) {
      looked.add("the envtest release: there is none for this platform");
    }
    return new BinaryCache(environment, progress).provide(KUBERNETES, release, looked);
  }
}
