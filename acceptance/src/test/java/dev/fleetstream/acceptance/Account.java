package dev.fleetstream.acceptance;

import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.testkit.TestCluster;

/** A ServiceAccount whose permissions a test hands out one by one. */
record Account(TestCluster cluster, String name) {
  /** Makes the account, and returns a kubeconfig for it. */
  String kubeconfig() {
    cluster.kubectl("create", "serviceaccount", name);
    return kubeconfig(cluster, "default", name);
  }

  /** For an account that exists. */
  static String kubeconfig(TestCluster cluster, String namespace, String name) {
    String token =
        cluster
            .kubectl("create", "token", name, "--duration=8760h", "--namespace", namespace)
            .strip();
    String admin =
        cluster.kubectl("config", "view", "--raw", "-o", "jsonpath={.users[0].user.token}");
    return Product.file(name + ".kubeconfig", cluster.kubeconfigText().replace(admin, token));
  }

  void grant(String verbs, String resources) {
    String role = name + "-" + Sha256.of(verbs + resources).substring(0, 8);
    cluster.apply(
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: %1$s}
        rules: [{apiGroups: ["*"], verbs: [%2$s], resources: [%3$s]}]
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: %1$s}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %1$s}
        subjects: [{kind: ServiceAccount, namespace: default, name: %4$s}]
        """
            .formatted(role, verbs, resources, name));
  }
}
