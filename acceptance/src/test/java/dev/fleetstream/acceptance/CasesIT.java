package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.TestCluster;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Inputs on which other tools have looped, fought a controller or lost data. */
class CasesIT {
  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;
  private final Instant start = Instant.now();

  @SideBySide
  @ParameterizedTest
  @CsvSource({
    "01-quantities, deployment/q, deployments/q",
    "03-defaults-in-atomic-fields, statefulset/store, statefulsets/store",
    "04-empty-values, networkpolicy/empty, configmaps/empty deployments/empty clusterrolebindings/lab-empty networkpolicies/empty",
    "17-cluster-scoped-with-namespace, clusterrole/lab-stray, clusterroles/lab-stray"
  })
  void whatTheServerRespellsDefaultsOrDropsIsWrittenOnce(
      String file, String touched, String objects) throws InterruptedException {
    try (Addon addon = Addon.installed(fleet, file)) {
      east.kubectl("label", touched, "looked=again");
      outlastTheGrace();

      addon.is("Healthy");
      assertThat(changed()).containsOnlyOnce(objects.split(" "));
    }
  }

  @SideBySide
  @Test
  void aKeyDroppedFromStringDataGoes() {
    try (Addon addon = Addon.installed(fleet, "02-stringdata")) {
      addon.text(Addon.input("02-stringdata-v2")).healthy();

      assertThat(live("secret", "creds").path("data").propertyNames()).containsExactly("kept");
    }
  }

  @SideBySide
  @Test
  void theRulesOfAnAggregatedRoleAreLeftToItsController() throws InterruptedException {
    try (Addon addon = Addon.installed(fleet, "05-aggregated-role")) {
      east.kubectl(
          "patch",
          "clusterrole/lab-sum",
          "--type=merge",
          "-p",
          "rules: [{apiGroups: [''], resources: [nodes], verbs: [list]}]");
      Fleet.pause(2);
      assertThat(changed()).containsOnlyOnce("clusterroles/lab-sum");
      addon
          .spec(
              "patches: [{target: {name: lab-sum}, merge: {metadata: {labels: {second: apply}}}}]")
          .healthy();

      assertThat(live("clusterrole", "lab-sum").path("rules")).hasSize(1);
    }
  }

  @SideBySide
  @Test
  void aPlaceholderBundleIsLeftToTheInjector() {
    String name = "sprockets.lab.example.com";
    String bundle =
        east.kubectl(
            "config",
            "view",
            "--raw",
            "-o=jsonpath={.clusters[0].cluster.certificate-authority-data}");
    String text =
        Addon.input("06-cabundle-placeholder")
            .replace("LAB_URL", "'https://127.0.0.1:" + Product.freePort() + "'");
    try (Addon addon = new Addon(fleet, "placeholder").text(text).spec("").healthy()) {
      east.kubectl(
          "patch",
          "crd",
          name,
          "--type=merge",
          "-p",
          "spec: {conversion: {webhook: {clientConfig: {caBundle: " + bundle + "}}}}");
      addon
          .spec(
              "patches: [{target: {kind: CustomResourceDefinition}, merge: {metadata: {labels: {second: apply}}}}]")
          .healthy();

      assertThat(Json.text(live("crd", name), "/spec/conversion/webhook/clientConfig/caBundle"))
          .isNotEmpty()
          .isEqualTo(bundle);
    }
  }

  @SideBySide
  @Test
  void ignoredReplicasAreSetAtCreationAndThenNeitherHealedNorReset() throws InterruptedException {
    try (Addon addon = new Addon(fleet, "autoscaled").text(Addon.input("07-hpa-replicas"))) {
      addon.spec("drift: {ignore: [{kind: Deployment, paths: [/spec/replicas]}]}").healthy();
      assertThat(replicas()).isEqualTo("2");
      addon.text(Addon.input("07-hpa-replicas-v2")).healthy();
      assertThat(replicas()).isEqualTo("2");

      addon.text(Addon.input("07-hpa-replicas")).healthy();
      east.kubectl("scale", "deployment/scaled", "--replicas=5");
      Fleet.pause(2);
      assertThat(replicas()).isEqualTo("5");
      addon.text(Addon.input("07-hpa-replicas-v2")).healthy();
      assertThat(replicas()).isEqualTo("5");
    }
  }

  @SideBySide
  @Test
  void anEditedPortHealsAndWhatWasAddedStays() {
    try (Addon addon = Addon.installed(fleet, "08-edited-port")) {
      String uid = uid("service", "edge");
      east.kubectl("patch", "configmap/edge", "-p", "data: {added: by hand}");
      east.kubectl(
          "patch",
          "service/edge",
          "--type=json",
          "-p",
          "[{op: replace, path: /spec/ports/0/port, value: 7001}, {op: add, path: /spec/ports/-, value: {name: extra, port: 9}}]");

      eventually()
          .untilAsserted(
              () -> assertThat(ports("edge")).containsExactlyInAnyOrder("web 7000", "extra 9"));
      addon.healthy();
      assertThat(uid("service", "edge")).isEqualTo(uid);
      assertThat(Json.text(live("configmap", "edge"), "/data/added")).isEqualTo("by hand");

      addon
          .text(
              Addon.input("08-edited-port")
                  .replace("name: web, port: 7000", "name: other, port: 8000"))
          .healthy();
      assertThat(ports("edge")).containsExactlyInAnyOrder("other 8000", "extra 9");
    }
  }

  @SideBySide
  @Test
  void aJobThatDeletesItselfRunsOnceForEachContent() throws InterruptedException {
    try (Addon addon = Addon.installed(fleet, "09-job-ttl")) {
      east.kubectl("delete", "job/once", "--ignore-not-found");
      Fleet.pause(3);
      addon.is("Healthy");
      assertThat(changed()).containsOnlyOnce("jobs/once");

      addon.text(Addon.input("09-job-ttl").replace("probe:1", "probe:2")).healthy();
      assertThat(changed()).filteredOn("jobs/once"::equals).hasSize(2);
    }
  }

  @SideBySide
  @Test
  void immutableChangesAreReportedOrRecreatedAndAMistakeDeletesNothing() {
    String second = Addon.input("11-immutable-or-invalid-v2");
    List<String> immutable = List.of("deployment", "job", "rolebinding", "statefulset");
    try (Addon addon = Addon.installed(fleet, "11-immutable-or-invalid")) {
      List<String> uids = immutable.stream().map(kind -> uid(kind, "fixed")).toList();
      String service = uid("service", "fixed");

      addon
          .text(second.substring(0, second.lastIndexOf("---")))
          .is("Failed", "spec.onImmutable", "1 old object will not be pruned");
      assertThat(immutable).map(kind -> uid(kind, "fixed")).isEqualTo(uids);

      addon.text(second).spec("onImmutable: Recreate");
      eventually()
          .untilAsserted(
              () ->
                  assertThat(immutable)
                      .map(kind -> uid(kind, "fixed"))
                      .doesNotContainAnyElementsOf(uids)
                      .doesNotContain("absent"));
      addon.is("Failed", "Service default/fixed", "spec.ports");
      assertThat(uid("service", "fixed")).isEqualTo(service);
      assertThat(ports("fixed")).containsExactly(" 7000");
    }
  }

  @SideBySide
  @Test
  void validChangesThatAnApplyRefusesAreMadeAndADuplicateIsNamed() {
    try (Addon addon = Addon.installed(fleet, "12-refused-by-ssa")) {
      addon.text(Addon.input("12-refused-by-ssa-v2"));

      eventually()
          .untilAsserted(
              () -> {
                assertThat(Json.write(live("deployment", "strategy").at("/spec/strategy")))
                    .isEqualTo("{\"type\":\"Recreate\"}");
                assertThat(Json.write(live("knob", "k").path("spec"))).isEqualTo("{\"tuning\":{}}");
                assertThat(fleet.state("east", addon.name()))
                    .startsWith("Failed")
                    .contains("Deployment default/twice", "env", "MODE")
                    .doesNotContain("more");
              });
    }
  }

  @SideBySide
  @Test
  void dependantsThatComeFirstWaitForTheirDefinitionAndNamespace() {
    try (Addon addon = Addon.installed(fleet, "13-crd-with-its-resource")) {
      assertThat(fleet.audit("east", addon.name()))
          .hasSize(4)
          .allMatch(record -> Json.text(record, "/outcome").equals("Created"));
    }
  }

  @SideBySide
  @Test
  void aWebhookThatIsDownAndABrokenApiGroupStallOnlyWhatTheyGuard() {
    east.apply(
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: down}
        webhooks:
          - name: down.example.com
            clientConfig: {url: "https://127.0.0.1:%s"}
            rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
            matchConditions: [{name: one, expression: "object.metadata.name == 'guarded'"}]
            sideEffects: None
            admissionReviewVersions: [v1]
        ---
        apiVersion: apiregistration.k8s.io/v1
        kind: APIService
        metadata: {name: v1.down.example.com}
        spec: {group: down.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: none}}
        """
            .formatted(Product.freePort()));
    eventually()
        .untilAsserted(
            () ->
                assertThatThrownBy(
                        () -> east.kubectl("create", "configmap", "guarded", "--dry-run=server"))
                    .hasMessageContaining("webhook"));
    try (Addon addon =
        new Addon(fleet, "webhook-down").text(Addon.input("14-webhook-down")).spec("")) {
      addon.is("Failed", "ConfigMap default/guarded", "down.example.com");
      eventually().until(() -> east.get("secret", "default", "unguarded").isPresent());

      east.kubectl("delete", "validatingwebhookconfiguration/down");
      addon.healthy();
    } finally {
      east.kubectl("delete", "apiservice/v1.down.example.com", "--wait=false");
    }
  }

  @SideBySide
  @Test
  void aSecretThatIsRefusedIsNamedAndNotQuoted() throws Exception {
    try (Addon addon =
        new Addon(fleet, "refused-secret").text(Addon.input("15-secret-in-error")).spec("")) {
      addon.is("Failed", "Secret pin", "stringData.pin");

      assertThat(
              fleet.state("east", addon.name())
                  + fleet.hub.get("fleetplugin", null, addon.name())
                  + fleet.up.output())
          .doesNotContain("86420975", "canary-one", "canary-two");
    }
  }

  @SideBySide
  @Test
  void aNewApiVersionKeepsTheObject() throws InterruptedException {
    try (Addon addon = Addon.installed(fleet, "16-apiversion-change")) {
      String uid = uid("hpa", "versioned");
      addon.text(Addon.input("16-apiversion-change-v2")).healthy();
      outlastTheGrace();

      assertThat(uid("hpa", "versioned")).isEqualTo(uid);
    }
  }

  @SideBySide
  @Test
  void anObjectThatMovesBetweenPluginsInEitherOrderKeepsItsUid() throws InterruptedException {
    String both = Addon.input("18-moved-object");
    String namespaceAlone = both.substring(0, both.indexOf("---"));
    try (Addon first = Addon.installed(fleet, "18-moved-object");
        Addon second = Addon.installed(fleet, "18-moved-object-v2")) {
      String uid = Fleet.field(east, "configmap", "shared", "moving", "/metadata/uid");
      first.text(namespaceAlone).healthy();

      second.text(namespaceAlone);
      first.text(both).healthy();
      second.healthy().remove();
      outlastTheGrace();

      assertThat(Fleet.field(east, "configmap", "shared", "moving", "/metadata/uid"))
          .isNotEqualTo("absent")
          .isEqualTo(uid);
    }
  }

  @SideBySide
  @Test
  void aDefinitionStaysWithItsUsersData() {
    String[] parts = Addon.input("19-prune-crd").split("---", 2);
    try (Addon addon = new Addon(fleet, "ledgers").text(parts[0]).spec("").healthy()) {
      east.apply(parts[1]);
      addon.remove();

      assertThat(east.get("ledger", "default", "user-data")).isPresent();
    }
  }

  @SideBySide
  @Test
  void objectsThatInheritOurMarksAreNotPruned() {
    try (Addon addon = Addon.installed(fleet, "20-copied-labels")) {
      ObjectNode endpoints = Json.object().put("apiVersion", "v1").put("kind", "Endpoints");
      endpoints.set(
          "metadata",
          ((ObjectNode) live("service", "copy").path("metadata"))
              .retain("labels", "annotations")
              .put("name", "copy-of"));
      east.apply(Json.write(endpoints));
      east.apply(
          Json.write(
              endpoints
                  .put("kind", "Service")
                  .set("spec", Json.parse("{\"clusterIP\": \"None\"}"))));
      addon.remove();

      assertThat(east.get("service", "default", "copy")).isEmpty();
      assertThat(Stream.of("endpoints", "service"))
          .allMatch(
              kind -> live(kind, "copy-of").at("/metadata/labels").has(WellKnownKeys.MANAGED));
    }
  }

  @SideBySide
  @Test
  void aBrokenOrEmptyRevisionDeletesNothing() throws InterruptedException {
    try (Addon addon = Addon.installed(fleet, "21-broken-revision")) {
      addon.text(Addon.input("21-broken-revision-v2")).is("Failed", "addon.yaml", "11");
      addon.text("# nothing\n").is("Failed", "no objects");
      outlastTheGrace();

      assertThat(changed()).containsOnlyOnce("configmaps/first", "configmaps/second");
    }
  }

  @SideBySide
  @Test
  void whatLandedOfAHalfAppliedRevisionIsPruned() {
    try (Addon addon = new Addon(fleet, "half").text(Addon.input("22-half-applied")).spec("")) {
      addon.is("Failed", "Service default/refused", "70000");
      eventually().until(() -> east.get("configmap", "default", "landed").isPresent());
      addon.remove();

      assertThat(east.get("configmap", "default", "landed")).isEmpty();
    }
  }

  @SideBySide
  @Test
  void bracesAndDollarsArriveByteForByteEvenInATemplate() {
    String text = Addon.input("26-literal-braces");
    try (Addon addon = new Addon(fleet, "literals").text(text)) {
      fleet.plugin(
          "literals",
          Addon.ON_EAST
              + "sources: [{template: true, configMap: {namespace: fleetstream, name: literals}}]");
      addon.healthy();

      JsonNode expected =
          Json.parse(
              east.kubectl(
                  "create",
                  "--dry-run=client",
                  "-o=json",
                  "-f",
                  Product.file("literals.yaml", text)));
      assertThat(live("configmap", "literals").path("data"))
          .hasSize(6)
          .isEqualTo(expected.path("data"));
    }
  }

  @SideBySide
  @Test
  void parametersKeepTheirTypes() {
    try (Addon addon = new Addon(fleet, "types")) {
      fleet.plugin(
          "types",
          Addon.ON_EAST
              + "parameters:\n"
              + Addon.input("27-parameter-types").indent(2)
              + """
              resources:
                - {apiVersion: v1, kind: ConfigMap, metadata: {name: types}, data: "${{ params.parameters }}"}
                - {apiVersion: v1, kind: ConfigMap, metadata: {name: type}, data: {zone: "${{ params.parameters.zone }}"}}
                - apiVersion: v1
                  kind: ReplicationController
                  metadata: {name: types}
                  spec:
                    replicas: ${{ params.replicas }}
                    template: {metadata: {labels: {a: types}}, spec: {containers: [{name: c, image: c}]}}
              """);
      addon.healthy();

      assertThat(Json.strings(live("configmap", "types").path("data")).values())
          .containsExactlyInAnyOrder(
              "no", "007", "1.10", "12e345", "900719925474099312", "", "one\nother: two");
      assertThat(Json.text(live("configmap", "type"), "/data/zone")).isEqualTo("007");
      assertThat(live("rc", "types").at("/spec/replicas").intValue()).isEqualTo(3);
    }
  }

  private static void outlastTheGrace() throws InterruptedException {
    Fleet.pause(6);
  }

  private List<String> changed() {
    return Fleet.changedSince(east, start);
  }

  private JsonNode live(String kind, String name) {
    return east.get(kind, "default", name).orElseThrow();
  }

  private String uid(String kind, String name) {
    return Fleet.field(east, kind, "default", name, "/metadata/uid");
  }

  private String replicas() {
    return Json.text(live("deployment", "scaled"), "/spec/replicas");
  }

  private List<String> ports(String service) {
    return live("service", service)
        .at("/spec/ports")
        .valueStream()
        .map(port -> Json.text(port, "/name") + " " + Json.text(port, "/port"))
        .toList();
  }
}
