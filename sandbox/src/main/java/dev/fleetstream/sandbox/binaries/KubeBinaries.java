package dev.fleetstream.sandbox.binaries;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A folder that holds etcd, kube-apiserver and kubectl. */
public record KubeBinaries(Path folder) {
  /** The first minor version whose MutatingAdmissionPolicy is not alpha. */
  public static final int MUTATING_POLICIES = 34;

  private static final Pattern VERSION = Pattern.compile("Kubernetes v1\\.(\\d+)");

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

  /** The 34 of 1.34.3, by the API server's own account. If it gives none, it counts as new. */
  public int minorVersion() {
    try {
      Process server =
          new ProcessBuilder(apiServer().toString(), "--version").redirectErrorStream(true).start();
      Matcher version = VERSION.matcher(new String(server.getInputStream().readAllBytes(), UTF_8));
      return version.find() ? Integer.parseInt(version.group(1)) : Integer.MAX_VALUE;
    } catch (IOException e) {
      throw SandboxException.because("cannot run " + apiServer(), e);
    }
  }

  public Path kubectl() {
    return folder.resolve("kubectl");
  }

  /** May not exist: the envtest release does not include it. */
  public Path controllerManager() {
    return folder.resolve("kube-controller-manager");
  }
}
