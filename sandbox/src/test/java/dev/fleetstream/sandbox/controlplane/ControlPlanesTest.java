package dev.fleetstream.sandbox.controlplane;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.sandbox.Operator;
import dev.fleetstream.sandbox.OtherJvm;
import dev.fleetstream.sandbox.admin.AdminCredentials;
import dev.fleetstream.sandbox.admin.AdminEndpoint;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.controlplane.ControlPlanes.Option;
import dev.fleetstream.sandbox.host.FolderLock;
import dev.fleetstream.sandbox.host.SandboxException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ControlPlanesTest {
  private final KubeBinaries binaries = KubeBinaries.locate(System.err::println);
  @TempDir Path dir;

  @AfterEach
  void noProcessIsLeft() {
    assertThat(ProcessHandle.current().descendants()).isEmpty();
    assertThat(processesInDir()).isEmpty();
  }

  @Test
  void etcdAnswersNobodyWithoutTheCertificate() {
    AdminCredentials credentials = AdminCredentials.loadOrCreate(dir.resolve("credentials"));
    try (Etcd etcd = Etcd.launch(binaries, dir, credentials)) {
      etcd.awaitReady();
      int port = URI.create(etcd.url()).getPort();

      assertThat(AdminEndpoint.withCertificate(port, credentials).answers("/health")).isTrue();
      assertThat(AdminEndpoint.asAdmin(port, credentials).answers("/health")).isFalse();
    }
  }

  @Test
  void clustersAreSeparateAndKeepTheirObjectsAndKubeconfigsThroughRestarts() throws Exception {
    Path copy = dir.resolve("copy");
    try (ControlPlanes planes = ControlPlanes.start(binaries, dir, List.of("hub", "no"))) {
      Operator both = new Operator(planes.kubectl(), planes.kubeconfig());
      Operator member = Operator.of(planes, "no");
      Files.copy(planes.kubeconfig("no"), copy);
      member.kubectl("create configmap kept");

      assertThat(both.kubectl("config current-context")).isEqualTo("hub");
      assertThat(both.kubectl("get configmap kept")).contains("NotFound");
      assertThat(both.kubectl("--context=no get configmap -o name")).isEqualTo("configmap/kept");
      assertThat(Files.getPosixFilePermissions(planes.kubeconfig()))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));
      assertThat(planes.auditLog("no")).content().contains("\"name\":\"kept\"");
      assertThatThrownBy(() -> ControlPlanes.start(binaries, dir, List.of("hub")))
          .hasMessageContaining("is in use");

      planes.stop("no");
      assertThat(member.kubectl("get --raw /readyz")).contains("refused");
      assertThat(both.kubectl("get --raw /readyz")).isEqualTo("ok");

      planes.compact();
      planes.start("no");
      String old = "get --raw /api/v1/configmaps?resourceVersion=2&resourceVersionMatch=Exact";
      assertThat(member.kubectl(old)).contains("too old");
    }

    try (ControlPlanes planes = ControlPlanes.start(binaries, dir, List.of("no"))) {
      assertThat(new Operator(planes.kubectl(), copy).kubectl("get configmap -o name"))
          .isEqualTo("configmap/kept");
    }
  }

  @Test
  void serversEndWhenTheirJvmIsKilled() throws Exception {
    try (OtherJvm other = new OtherJvm("planes", dir)) {
      other.awaitStarted();
      assertThat(processesInDir())
          .anyMatch(line -> line.contains("kube-apiserver"))
          .anyMatch(line -> line.contains("--listen-peer-urls"));
    }

    await().atMost(Duration.ofSeconds(30)).until(() -> processesInDir().isEmpty());
  }

  @Test
  void serverThatDiesAtStartIsReportedWithTheEndOfItsLog() throws Exception {
    Path bin = Files.createDirectory(dir.resolve("bin"));
    Files.copy(binaries.etcd(), bin.resolve("etcd"), StandardCopyOption.COPY_ATTRIBUTES);
    Files.setPosixFilePermissions(
        Files.writeString(
            bin.resolve("kube-apiserver"), "#!/bin/sh\necho 'unknown flag' >&2\nexit 3\n"),
        PosixFilePermissions.fromString("rwx------"));

    assertThatThrownBy(
            () -> ControlPlanes.start(new KubeBinaries(bin), dir, List.of("hub", "east")))
        .isInstanceOf(SandboxException.class)
        .hasMessageContainingAll("hub: kube-apiserver ended with status 3", "unknown flag");
    FolderLock.acquire(dir).close();
  }

  @Test
  void nameThatIsNotADnsLabelIsRefused() {
    assertThatThrownBy(() -> ControlPlanes.start(binaries, dir, List.of("../hub")))
        .hasMessageContaining("\"../hub\" cannot name a cluster");
  }

  @Test
  void withControllersADeploymentBecomesReadyThroughItsSimulatedPods() throws Exception {
    assumeThat(binaries.controllerManager()).exists();
    try (ControlPlanes planes =
        ControlPlanes.start(
            binaries, dir, List.of("hub"), Option.CONTROLLERS, Option.SIMULATED_WORKLOADS)) {
      Operator hub = Operator.of(planes, "hub");
      hub.kubectl("create deployment web --image=web:1 --replicas=2");

      assertThat(hub.kubectl("rollout status deployment/web --timeout=60s"))
          .contains("successfully rolled out");
      assertThat(hub.get("pods").path("items")).hasSize(2);
    }
  }

  private List<String> processesInDir() {
    return ProcessHandle.allProcesses()
        .flatMap(process -> process.info().commandLine().stream())
        .filter(line -> line.contains(dir.toString()))
        .toList();
  }
}
