package dev.fleetstream.sandbox;

import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;

/** A folder that holds etcd, kube-apiserver and kubectl. */
public record KubeBinaries(Path folder) {
  public KubeBinaries {
    folder = folder.toAbsolutePath();
  }

  /** As {@link #locate(Map, Consumer)}, in this process's environment. */
  public static KubeBinaries locate(Consumer<String> progress) {
    return locate(System.getenv(), progress);
  }

  /**
   * Takes the first of: the folder in {@code KUBEBUILDER_ASSETS}; the cache; an install into the
   * cache by micromamba, mamba or conda; a download of the envtest release into the cache.
   *
   * @param progress receives a line for users before each slow step
   */
  public static KubeBinaries locate(Map<String, String> environment, Consumer<String> progress) {
    return new BinaryLocator(environment, EnvtestRelease.forThisMachine(), progress).locate();
  }

  public Path etcd() {
    return folder.resolve("etcd");
  }

  public Path apiServer() {
    return folder.resolve("kube-apiserver");
  }

  public Path kubectl() {
    return folder.resolve("kubectl");
  }

  /** May not exist: the envtest release does not include it. */
  public Path controllerManager() {
    return folder.resolve("kube-controller-manager");
  }
}
