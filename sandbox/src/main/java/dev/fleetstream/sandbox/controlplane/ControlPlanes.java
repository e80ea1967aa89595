package dev.fleetstream.sandbox.controlplane;

import dev.fleetstream.sandbox.admin.AdminCredentials;
import dev.fleetstream.sandbox.admin.AdminKubeconfig;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.host.FolderLock;
import dev.fleetstream.sandbox.host.SandboxException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Local Kubernetes clusters with no nodes: one etcd, and a kube-apiserver for each name.
 *
 * <p>Started again on the same folder, they keep their objects, their credentials and, where still
 * free, their ports. The processes end with {@link #close()}, or else with this JVM.
 */
public final class ControlPlanes implements AutoCloseable {
  /** What to run beside each API server. */
  public enum Option {
    /** Calls {@link #simulateWorkloads} for each cluster. */
    SIMULATED_WORKLOADS,
    /**
     * Runs kube-controller-manager, without which nothing collects garbage or finishes deleting a
     * Namespace. The envtest release does not include it.
     */
    CONTROLLERS,
    /**
     * The {@link #auditLog} holds the request and the answer of each patch and delete in the core
     * group, the values of Secrets included.
     */
    AUDIT_BODIES
  }

  private static final Pattern NAME = Pattern.compile("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?");

  private final KubeBinaries binaries;
  private final Path dir;
  private final Set<Option> options;
  private final FolderLock lock;
  private final Etcd etcd;
  private final Map<String, ControlPlane> planes = new LinkedHashMap<>();
  private boolean closed;

  private ControlPlanes(
      KubeBinaries binaries, Path dir, Set<Option> options, FolderLock lock, Etcd etcd) {
    this.binaries = binaries;
    this.dir = dir;
    this.options = options;
    this.lock = lock;
    this.etcd = etcd;
  }

  /** Returns once every cluster is ready. If one fails, no process is left. */
  public static ControlPlanes start(
      KubeBinaries binaries, Path dir, List<String> names, Option... options) {
    Set<Option> chosen = Set.copyOf(List.of(options));
    requireValid(names);
    if (chosen.contains(Option.CONTROLLERS) && !Files.isExecutable(binaries.controllerManager())) {
      throw new SandboxException(
          "%s has no kube-controller-manager. Point KUBEBUILDER_ASSETS at a folder that has one."
              .formatted(binaries.folder()));
    }
    Path home = dir.toAbsolutePath().normalize();
    FolderLock lock = FolderLock.acquire(home);
    ControlPlanes started = null;
    try {
      started =
          new ControlPlanes(
              binaries, home, chosen, lock, Etcd.launch(binaries, home, credentials(home)));
      started.add(names);
      return started;
    } catch (RuntimeException e) {
      if (started != null) {
        started.close();
      }
      lock.close();
      throw e;
    }
  }

  /** Starts, in parallel, those of these clusters that this sandbox does not have yet. */
  public synchronized void add(List<String> names) {
    requireOpen();
    requireValid(names);
    AdminCredentials credentials = credentials(dir);
    Map<String, ControlPlane> added = new LinkedHashMap<>();
    for (String name : names) {
      if (!planes.containsKey(name)) {
        Path home = dir.resolve("clusters").resolve(name);
        added.put(
            name,
            new ControlPlane(
                name,
                home,
                binaries,
                credentials,
                etcd.url(),
                options.contains(Option.AUDIT_BODIES)));
      }
    }
    bringUp(List.copyOf(added.values()));
    planes.putAll(added);
    if (!added.isEmpty()) {
      Map<String, URI> servers = new LinkedHashMap<>();
      planes.forEach((name, plane) -> servers.put(name, plane.server()));
      AdminKubeconfig.write(kubeconfig(), servers, credentials);
    }
  }

  private static AdminCredentials credentials(Path dir) {
    return AdminCredentials.loadOrCreate(dir.resolve("credentials"));
  }

  public synchronized List<String> names() {
    return List.copyOf(planes.keySet());
  }

  /** An admin kubeconfig with a context for each cluster, of which the first is current. */
  public Path kubeconfig() {
    return dir.resolve("kubeconfig");
  }

  /** An admin kubeconfig for this cluster alone, which refers to no other file. */
  public synchronized Path kubeconfig(String name) {
    return plane(name).kubeconfig();
  }

  /** The API server's record of the writes that it was asked for, as one JSON event a line. */
  public synchronized Path auditLog(String name) {
    return plane(name).auditLog();
  }

  public Path kubectl() {
    return binaries.kubectl();
  }

  /** Kills the cluster's API server, as a crash would. */
  public synchronized void stop(String name) {
    plane(name).stop();
  }

  /** Starts a stopped API server on the same port with the same data, and waits for it. */
  public synchronized void start(String name) {
    requireOpen();
    ControlPlane plane = plane(name);
    try {
      plane.launch();
      plane.awaitReady();
    } catch (RuntimeException e) {
      plane.stop();
      throw e;
    }
  }

  /**
   * Drops etcd's history for all clusters, so that older resourceVersions answer 410. A running API
   * server may go on serving them from its watch cache until it restarts.
   */
  public void compact() {
    etcd.compact();
  }

  /**
   * From now on, reports this cluster's Deployments, StatefulSets, DaemonSets and Pods as ready and
   * its Jobs as complete, except those with an image that ends in {@code :broken}. Nothing really
   * runs. The writes carry the user agent and field manager {@code sandbox-kubelet}.
   */
  public synchronized void simulateWorkloads(String name) {
    requireOpen();
    plane(name).simulateWorkloads();
  }

  /** Returns once every process has ended. The folder stays. */
  @Override
  public synchronized void close() {
    closed = true;
    planes.values().forEach(ControlPlane::close);
    etcd.close();
    lock.close();
  }

  private void bringUp(List<ControlPlane> added) {
    try {
      etcd.awaitReady();
      added.forEach(ControlPlane::launch);
      added.forEach(ControlPlane::awaitReady);
      if (options.contains(Option.CONTROLLERS)) {
        added.forEach(ControlPlane::launchControllers);
        added.forEach(ControlPlane::awaitControllers);
      }
      if (options.contains(Option.SIMULATED_WORKLOADS)) {
        added.forEach(ControlPlane::simulateWorkloads);
      }
    } catch (RuntimeException e) {
      added.forEach(ControlPlane::close);
      throw e;
    }
  }

  private ControlPlane plane(String name) {
    ControlPlane plane = planes.get(name);
    if (plane == null) {
      throw new SandboxException(
          "the sandbox has no cluster \"%s\". It has: %s."
              .formatted(name, String.join(", ", planes.keySet())));
    }
    return plane;
  }

  private void requireOpen() {
    if (closed) {
      throw new SandboxException("the sandbox in " + dir + " has been closed");
    }
  }

  private static void requireValid(List<String> names) {
    if (names.isEmpty() || Set.copyOf(names).size() != names.size()) {
      throw new SandboxException("name at least one cluster, and each only once, not " + names);
    }
    for (String name : names) {
      if (!NAME.matcher(name).matches()) {
        throw new SandboxException(
            "\"%s\" cannot name a cluster. Use up to 63 lower-case letters, digits and inner hyphens."
                .formatted(name));
      }
    }
  }
}
