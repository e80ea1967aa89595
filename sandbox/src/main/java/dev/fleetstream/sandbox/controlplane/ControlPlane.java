package dev.fleetstream.sandbox.controlplane;

import dev.fleetstream.sandbox.admin.AdminCredentials;
import dev.fleetstream.sandbox.admin.AdminEndpoint;
import dev.fleetstream.sandbox.admin.AdminKubeconfig;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.host.ChildProcess;
import dev.fleetstream.sandbox.host.Loopback;
import dev.fleetstream.sandbox.host.PrivateFiles;
import dev.fleetstream.sandbox.workloads.WorkloadKind;
import dev.fleetstream.sandbox.workloads.WorkloadSimulator;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One cluster's processes and files. Its owner, {@link ControlPlanes}, serializes the calls. */
final class ControlPlane implements AutoCloseable {
  private static final String AUDIT_POLICY =
      """
      apiVersion: audit.k8s.io/v1
      kind: Policy
      omitStages:
        - RequestReceived
      rules:
        - level: None
          users: ["system:apiserver"]
        - level: %s
          verbs: [patch, delete]
          resources: [{group: ""}]
        - level: Metadata
          verbs: [create, update, patch, delete, deletecollection]
      """;

  private final String name;
  private final Path home;
  private final KubeBinaries binaries;
  private final AdminCredentials credentials;
  private final String etcdUrl;
  private final boolean auditBodies;
  private final AdminEndpoint endpoint;
  private @Nullable ChildProcess apiServer;
  private @Nullable ChildProcess controllers;
  private @Nullable WorkloadSimulator simulator;

  ControlPlane(
      String name,
      Path home,
      KubeBinaries binaries,
      AdminCredentials credentials,
      String etcdUrl,
      boolean auditBodies) {
    this.auditBodies = auditBodies;
    this.name = name;
    this.home = home;
    this.binaries = binaries;
    this.credentials = credentials;
    this.etcdUrl = etcdUrl;
    this.endpoint = AdminEndpoint.asAdmin(choosePort(home.resolve("port")), credentials);
    AdminKubeconfig.write(home.resolve("kubeconfig"), Map.of(name, endpoint.uri()), credentials);
  }

  URI server() {
    return endpoint.uri();
  }

  Path kubeconfig() {
    return home.resolve("kubeconfig");
  }

  Path auditLog() {
    return home.resolve("audit.log");
  }

  void launch() {
    if (apiServer == null || !apiServer.isAlive()) {
      apiServer =
          ChildProcess.start(
              name + ": kube-apiserver", apiServerCommand(), home.resolve("kube-apiserver.log"));
    }
  }

  void awaitReady() {
    if (apiServer != null) {
      // The server can report ready a moment before it has created the default namespace.
      apiServer.awaitReady(
          () -> endpoint.answers("/readyz") && endpoint.answers("/api/v1/namespaces/default"));
    }
  }

  void stop() {
    if (apiServer != null) {
      apiServer.close();
      apiServer = null;
    }
  }

  void launchControllers() {
    controllers =
        ChildProcess.start(
            name + ": kube-controller-manager",
            List.of(
                binaries.controllerManager().toString(),
                "--kubeconfig=" + kubeconfig(),
                "--leader-elect=false",
                "--secure-port=0",
                "--root-ca-file=" + credentials.certificate(),
                "--service-account-private-key-file=" + credentials.serviceAccountKey(),
                // The default is a system folder, which it would create.
                "--flex-volume-plugin-dir=" + home.resolve("volume-plugins")),
            home.resolve("kube-controller-manager.log"));
  }

  void awaitControllers() {
    if (controllers != null) {
      controllers.awaitReady(
          () -> endpoint.answers("/api/v1/namespaces/default/serviceaccounts/default"));
    }
  }

  void simulateWorkloads() {
    if (simulator == null) {
      // Real controllers derive the other kinds' status from Pods, and would undo our writes.
      List<WorkloadKind> kinds =
          controllers == null ? List.of(WorkloadKind.values()) : List.of(WorkloadKind.POD);
      simulator = WorkloadSimulator.start(name, endpoint, kinds);
    }
  }

  @Override
  public void close() {
    if (simulator != null) {
      simulator.close();
    }
    if (controllers != null) {
      controllers.close();
    }
    stop();
  }

  private List<String> apiServerCommand() {
    List<String> command = new ArrayList<>(List.of(binaries.apiServer().toString()));
    command.addAll(apiServerFlags());
    // A server refuses to start with a gate that it does not know.
    if (binaries.minorVersion() >= KubeBinaries.MUTATING_POLICIES) {
      command.add("--feature-gates=MutatingAdmissionPolicy=true");
      command.add("--runtime-config=admissionregistration.k8s.io/v1beta1=true");
    }
    return command;
  }

  private List<String> apiServerFlags() {
    return List.of(
        "--etcd-servers=" + etcdUrl,
        "--etcd-cafile=" + credentials.certificate(),
        "--etcd-certfile=" + credentials.certificate(),
        "--etcd-keyfile=" + credentials.servingKey(),
        "--etcd-prefix=/" + name,
        "--bind-address=" + Loopback.HOST,
        "--advertise-address=" + Loopback.HOST,
        "--secure-port=" + server().getPort(),
        "--tls-cert-file=" + credentials.certificate(),
        "--tls-private-key-file=" + credentials.servingKey(),
        "--token-auth-file=" + credentials.tokenFile(),
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-account-key-file=" + credentials.serviceAccountKey(),
        "--service-account-signing-key-file=" + credentials.serviceAccountKey(),
        "--service-cluster-ip-range=10.96.0.0/16",
        "--endpoint-reconciler-type=none",
        // Webhooks then resolve through endpoints, of which there are none. Otherwise the server
        // would dial their Service addresses, which are off loopback.
        "--enable-aggregator-routing",
        // Without controllers, no namespace has the default account that this plugin asks of Pods.
        "--disable-admission-plugins=ServiceAccount",
        "--allow-privileged=true",
        "--audit-policy-file="
            + PrivateFiles.write(
                home.resolve("audit-policy.yaml"),
                AUDIT_POLICY.formatted(auditBodies ? "RequestResponse" : "Metadata")),
        // In megabytes. At the default of 100 the log would move to another file under its readers.
        "--audit-log-maxsize=10000",
        "--audit-log-path=" + auditLog());
  }

  // The last run's port if possible, because the hub's Secrets hold kubeconfigs that name it.
  private static int choosePort(Path file) {
    String last = Files.exists(file) ? PrivateFiles.read(file).strip() : "";
    if (last.matches("[1-5][0-9]{4}") && Loopback.isFree(Integer.parseInt(last))) {
      return Integer.parseInt(last);
    }
    int port = Loopback.freePort();
    PrivateFiles.write(file, port + "\n");
    return port;
  }
}
