package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import dev.fleetstream.testkit.KubeApi;
import dev.fleetstream.testkit.Scratch;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** A cluster with an etcd of its own, so that what befalls it leaves the others alone. */
final class Site implements AutoCloseable {
  final String name;
  final ServerLog log;
  final KubeApi api;
  private final KubeBinaries binaries;
  private final Path folder;
  private volatile ControlPlanes planes;
  private volatile TestCluster cluster;

  Site(String name, KubeBinaries binaries, Path folder) {
    this.name = name;
    this.binaries = binaries;
    this.folder = folder;
    launch();
    this.log = new ServerLog(planes.auditLog(name));
    this.api = cluster().api();
  }

  TestCluster cluster() {
    return cluster;
  }

  void compact() {
    planes.compact();
  }

  /** The address and the credentials stay. The objects go, and resourceVersions start afresh. */
  void replaceWithAnEmptyCluster() {
    String kubeconfig = cluster().kubeconfigText();
    planes.close();
    Scratch.delete(folder.resolve("etcd"));
    launch();
    assertThat(cluster().kubeconfigText()).isEqualTo(kubeconfig);
  }

  /** Copies etcd's data, for which the servers stop a moment. */
  Path backUp() {
    Path backup = folder.resolve("backup");
    planes.close();
    Product.copy(folder.resolve("etcd"), backup);
    launch();
    return backup;
  }

  void restore(Path backup) {
    planes.close();
    Product.copy(backup, folder.resolve("etcd"));
    launch();
  }

  /** Among this JVM's own descendants, the one that writes this cluster's audit log. */
  ProcessHandle apiServer() {
    String flag = "--audit-log-path=" + planes.auditLog(name);
    return ProcessHandle.current()
        .descendants()
        .filter(process -> process.info().command().orElse("").endsWith("kube-apiserver"))
        .filter(process -> process.info().commandLine().orElse("").contains(flag))
        .findFirst()
        .orElseThrow();
  }

  /** The data of each ConfigMap and Secret in the plugins' namespace. */
  Map<String, Map<String, String>> contents() throws IOException, InterruptedException {
    Map<String, Map<String, String>> contents = new TreeMap<>();
    for (String resource : List.of("configmaps", "secrets")) {
      for (JsonNode item : api.get(Blueprint.path(resource)).orElseThrow().path("items")) {
        String object = resource + "/" + item.at("/metadata/name").asString();
        contents.put(object, Blueprint.dataOf(object, item));
      }
    }
    return contents;
  }

  private void launch() {
    planes =
        ControlPlanes.start(binaries, folder, List.of(name), ControlPlanes.Option.AUDIT_BODIES);
    cluster = TestCluster.of(planes, name);
  }

  @Override
  public void close() {
    planes.close();
  }
}
