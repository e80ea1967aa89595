package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.KubeApi;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The test writes what a provider's controller would, under the name of its field manager. */
class ProvidersIT {
  private static final String WEBHOOKS =
      "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/";
  private static final String WEBHOOK =
      """
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata: {name: %s}
      webhooks:
        - name: check.example.com
          admissionReviewVersions: [v1]
          sideEffects: None
          clientConfig: {service: {namespace: default, name: none}}
          timeoutSeconds: %d
          %s
      """;
  private static final String WITHOUT_MANAGED_FIELDS =
      """
      apiVersion: admissionregistration.k8s.io/v1beta1
      kind: MutatingAdmissionPolicy
      metadata: {name: untracked}
      spec:
        reinvocationPolicy: Never
        matchConstraints:
          resourceRules:
            - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], resourceNames: [untracked]}
        matchConditions: [{name: tracked, expression: "has(dyn(object).metadata.managedFields)"}]
        mutations:
          - patchType: JSONPatch
            jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/metadata/managedFields'}]"}
      ---
      apiVersion: admissionregistration.k8s.io/v1beta1
      kind: MutatingAdmissionPolicyBinding
      metadata: {name: untracked}
      spec: {policyName: untracked}
      """;
  private static final String EXPRESSIONS = "/webhooks/0/namespaceSelector/matchExpressions";
  private static final String POLICY = "/webhooks/0/failurePolicy";
  private static final String AKS = "admissionsenforcer";
  private static final String ISTIO = "pilot-discovery";
  private static final String OPENSHIFT =
      "openshift.io/image-registry-pull-secrets_service-account-controller";
  private static final String OF_AKS =
      "{'key':'control-plane','operator':'NotIn','values':['true']},"
          + "{'key':'kubernetes.azure.com/managedby','operator':'NotIn','values':['aks']}";

  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;

  @SideBySide
  @Test
  void aksKeepsItsExclusionsWhileRevisionsArriveAndOtherEditsAreUndone() throws Exception {
    String path = WEBHOOKS + "aks";
    try (Addon addon = new Addon(fleet, "aks").text(selecting(5, "one")).spec("").healthy()) {
      replace(path, AKS, EXPRESSIONS, "[" + absent("one") + "," + OF_AKS + "]");
      assertLeftAlone(addon, path);

      addon.text(selecting(6, "one"));
      awaitValue(path, "/webhooks/0/timeoutSeconds", "6");
      awaitValue(path, EXPRESSIONS, "[" + absent("one") + "," + OF_AKS + "]");

      addon.text(selecting(6, "two"));
      awaitValue(path, EXPRESSIONS, "[" + absent("two") + "," + OF_AKS + "]");

      // What AKS writes if it comes between someone's edit and its repair.
      replace(path, AKS, EXPRESSIONS, "[" + absent("mine") + "," + OF_AKS + "]");
      awaitValue(path, EXPRESSIONS, "[" + absent("two") + "," + OF_AKS + "]");

      replace(path, "kubectl-edit", EXPRESSIONS, "[" + OF_AKS + "," + absent("two") + "]");
      awaitValue(path, EXPRESSIONS, "[" + absent("two") + "]");
    }
  }

  @SideBySide
  @Test
  void webhookThatAksHasEditedIsAdoptedAsItIs() throws Exception {
    String path = WEBHOOKS + "aks-adopted";
    String text = WEBHOOK.formatted("aks-adopted", 5, "namespaceSelector: {}");
    east.apply(text);
    replace(path, AKS, "/webhooks/0/namespaceSelector", "{'matchExpressions':[" + OF_AKS + "]}");

    try (Addon addon = new Addon(fleet, "aks-adopted").text(text).spec("")) {
      addon.healthy();
      awaitValue(path, EXPRESSIONS, "[" + OF_AKS + "]");
    }
  }

  @SideBySide
  @Test
  void istiodAloneMayCloseValidationAndNoRevisionOpensItAgain() throws Exception {
    String path = WEBHOOKS + "istio";
    try (Addon addon = new Addon(fleet, "istio").text(failingOpen(5)).spec("").healthy()) {
      replace(path, "kubectl-edit", POLICY, "'Fail'");
      awaitValue(path, POLICY, "'Ignore'");

      replace(path, ISTIO, POLICY, "'Fail'");
      assertLeftAlone(addon, path);

      for (int timeout : List.of(6, 7)) {
        addon.text(failingOpen(timeout));
        awaitValue(path, "/webhooks/0/timeoutSeconds", "" + timeout);
        awaitValue(path, POLICY, "'Fail'");
      }

      replace(path, "kubectl-edit", "/webhooks/0/timeoutSeconds", "1");
      awaitValue(path, "/webhooks/0/timeoutSeconds", "7");
      awaitValue(path, POLICY, "'Fail'");
    }
  }

  @SideBySide
  @ParameterizedTest
  @ValueSource(strings = {"[{name: own}]", "[]", "null"})
  void openShiftKeepsItsPullSecretWhileRevisionsArriveAndOtherEditsAreUndone(String list)
      throws Exception {
    String name = "openshift-" + list.length();
    String path = "/api/v1/namespaces/default/serviceaccounts/" + name;
    String account =
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s, namespace: default}, imagePullSecrets: %s, secrets: %2$s}";
    String added = "{'name':'" + name + "-dockercfg-x7k2p'}";
    String all = list.contains("own") ? "{'name':'own'}," + added : added;
    try (Addon addon =
        new Addon(fleet, name).text("---\n" + account.formatted(name, list)).spec("").healthy()) {
      send(
          path + "?force=true&fieldManager=" + OPENSHIFT,
          KubeApi.APPLY,
          "{'apiVersion':'v1','kind':'ServiceAccount','imagePullSecrets':[%s],'secrets':[%s]}"
              .formatted(all, added));
      assertLeftAlone(addon, path);

      addon.text("---\n" + account.formatted(name, "[{name: next}]"));
      awaitValue(path, "/imagePullSecrets", "[{'name':'next'}," + added + "]");
      assertThat(east.api().get(path).orElseThrow().path("secrets"))
          .containsExactlyInAnyOrder(json("{'name':'next'}"), json(added));

      replace(
          path,
          "kubectl-edit",
          "/imagePullSecrets",
          "[{'name':'next'},{'name':'a-dockercfg-12345'}]");
      awaitValue(path, "/imagePullSecrets", "[{'name':'next'}]");
    }
  }

  @SideBySide
  @Test
  void soakEndsWhileNodesJoinOrAreNotReadyAndCrashingPodsAreUnhealthy() throws Exception {
    String path = "/apis/apps/v1/namespaces/default/daemonsets/churn";
    String daemonSet =
        """
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: churn, namespace: default}
        spec:
          selector: {matchLabels: {app: churn}}
          template: {metadata: {labels: {app: churn}}, spec: {containers: [{name: c, image: "c:manual"}]}}
        """;
    String rollout = "rollout: {waves: [{name: all, clusterSelector: {}, soak: 3s}]}";
    try (Addon addon = new Addon(fleet, "churn").text(daemonSet).spec(rollout)) {
      addon.is("Applied", "its controller has not seen");
      reportPods(path, 4, 4);
      reportPods(path, 4, 3);
      reportPods(path, 7, 3);
      eventually()
          .untilAsserted(
              () ->
                  assertThat(
                          Fleet.field(
                              fleet.hub, "fleetplugin", "", "churn", "/status/rollout/phase"))
                      .isEqualTo("Complete"));

      reportPods(path, 7, 1);
      addon.is("Applied", "1 of 7 Pods are ready");
    }
  }

  @SideBySide
  @Test
  void driftIsHealedWhereTheApiKeepsNoManagedFields() throws Exception {
    ServerFeatures.assumeMutatingPolicies();
    String path = "/api/v1/namespaces/default/configmaps/untracked";
    String text =
        "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: untracked, namespace: default}, data: {a: x}}";
    String policy = Product.file("untracked-policy.yaml", WITHOUT_MANAGED_FIELDS);
    east.kubectl("apply", "-f", policy);
    String dryRun = path + "?dryRun=All&fieldManager=test";
    eventually()
        .until(
            () ->
                !east.api()
                    .send("PATCH", dryRun, KubeApi.APPLY, text)
                    .orElseThrow()
                    .path("metadata")
                    .has("managedFields"));
    try (Addon addon = new Addon(fleet, "untracked").text(text).spec("").healthy()) {
      send(path, KubeApi.MERGE, "{'data':{'theirs':'y'}}");
      assertLeftAlone(addon, path);

      replace(path, "kubectl-edit", "/data/a", "'edited'");
      awaitValue(path, "/data", "{'a':'x','theirs':'y'}");
    } finally {
      east.kubectl("delete", "-f", policy);
    }
    assertThat(east.api().get(path)).isEmpty();
  }

  private void reportPods(String daemonSet, int wanted, int ready) throws Exception {
    send(
        daemonSet + "/status",
        KubeApi.MERGE,
        "{'status':{'observedGeneration':1,'desiredNumberScheduled':%d,'updatedNumberScheduled':%1$d,'numberAvailable':%d}}"
            .formatted(wanted, ready));
  }

  private void assertLeftAlone(Addon addon, String path) throws Exception {
    Instant edited = Instant.now();
    JsonNode before = east.api().get(path).orElseThrow();
    Fleet.pause(2);
    addon.healthy();
    assertThat(east.api().get(path)).contains(before);
    assertThat(Fleet.writesSince(east, edited))
        .noneMatch(write -> write.name().equals(addon.name()));
  }

  private void awaitValue(String path, String field, String value) {
    eventually()
        .untilAsserted(
            () -> assertThat(east.api().get(path).orElseThrow().at(field)).isEqualTo(json(value)));
  }

  private void replace(String path, String manager, String field, String value) throws Exception {
    send(
        path + "?fieldManager=" + manager,
        "application/json-patch+json",
        "[{'op':'replace','path':'%s','value':%s}]".formatted(field, value));
  }

  private void send(String path, String type, String body)
      throws IOException, InterruptedException {
    assertThat(east.api().send("PATCH", path, type, json(body).toString())).isPresent();
  }

  private static String selecting(int timeout, String label) {
    return WEBHOOK.formatted(
        "aks", timeout, "namespaceSelector: {matchExpressions: [" + absent(label) + "]}");
  }

  private static String failingOpen(int timeout) {
    return WEBHOOK.formatted("istio", timeout, "failurePolicy: Ignore");
  }

  private static String absent(String label) {
    return "{'key': '" + label + "', 'operator': 'DoesNotExist'}";
  }

  private static JsonNode json(String singleQuoted) {
    return Json.parse(singleQuoted.replace('\'', '"'));
  }
}
