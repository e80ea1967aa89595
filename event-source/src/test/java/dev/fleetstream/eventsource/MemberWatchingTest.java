package dev.fleetstream.eventsource;

import static dev.fleetstream.eventsource.Fleet.EAST;
import static dev.fleetstream.eventsource.Fleet.HUB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.testkit.TestBroker;
import io.micrometer.core.instrument.search.Search;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class MemberWatchingTest {
  private static Fleet fleet;
  private static EventSource source;
  private static Connection east;

  private final String cluster = "c" + TestBroker.uniquePrefix();
  private final Feed<ClusterEvent> feed = fleet.events(cluster);
  private final WatchScope maps =
      new WatchScope("v1", "ConfigMap", "test=" + cluster, null, null, null);
  private final WatchScope secrets =
      new WatchScope("v1", "Secret", "test=" + cluster, null, null, null);

  @BeforeAll
  static void start() {
    fleet = new Fleet();
    source = fleet.start("one");
    east = Fleet.storeKubeconfig("east", EAST.kubeconfigText());
  }

  @AfterEach
  void leave() {
    fleet.plan(cluster, new WatchPlan(null, List.of(), -1L, 0L));
  }

  @AfterAll
  static void stop() {
    fleet.close();
  }

  private void watch(Connection connection, WatchScope... scopes) {
    fleet.plan(cluster, new WatchPlan(connection, List.of(scopes), -1L, 0L));
  }

  private String manifest(String kind, String name, String rest) {
    return "{apiVersion: v1, kind: %s, metadata: {namespace: default, name: %s, labels: {test: %s}}, %s}"
        .formatted(kind, name, cluster, rest);
  }

  private ObjectChange change(String name) {
    return feed.next(ClusterEvent::getChange, change -> change.getObject().getName().equals(name));
  }

  private void problem(String words) {
    feed.next(
        ClusterEvent::getFacts,
        facts -> !facts.getReachable() && facts.getProblem().contains(words));
  }

  @Test
  void theStartOfAnEpochIsFollowedByFactsAListAndThenMaskedChanges() {
    EAST.apply(manifest("Secret", "masked", "stringData: {a: canary}"));
    watch(east, secrets);

    assertThat(feed.next(event -> event).getClaim().getWatcher()).isEqualTo("one");
    long epoch = feed.offset();
    ClusterFacts facts = feed.next(event -> event).getFacts();
    ObjectChange item = change("masked");
    assertThat(feed.next(ClusterEvent::getListed).getListId()).isEqualTo(item.getListId());
    EAST.kubectl(
        "annotate",
        "--namespace=default",
        "secret",
        "masked",
        WellKnownKeys.LAST_APPLIED + "={\"a\":\"canary\"}");

    assertThat(change("masked").getJson()).contains("managedFields", WellKnownKeys.LAST_APPLIED);
    assertThat(item.getObject()).isEqualTo(new ObjectRef("v1", "Secret", "default", "masked"));
    assertThat(facts.getIdentity())
        .isEqualTo(
            Json.text(EAST.get("namespace", null, "kube-system").orElseThrow(), "/metadata/uid"));
    assertThat(feed.all(ClusterEvent::getEpoch)).containsOnly(epoch);
    assertThat(feed.all(ClusterEvent::toString).toString()).doesNotContain("canary", "Y2FuYXJ5");
  }

  @Test
  void losingTheLabelIsAChangeAndNotADeletion() {
    EAST.apply(
        manifest("ConfigMap", "unlabelled", "") + "\n---\n" + manifest("ConfigMap", "deleted", ""));
    watch(east, maps);
    feed.next(ClusterEvent::getListed);

    EAST.kubectl("label", "--namespace=default", "configmap", "unlabelled", "test-");
    EAST.kubectl("delete", "--namespace=default", "configmap", "deleted");

    assertThat(change("unlabelled").getJson()).isNotNull().doesNotContain(cluster);
    assertThat(change("deleted").getJson()).isNull();
  }

  @Test
  void aScopeWaitsForItsDefinitionAndDisturbsNoOther() {
    watch(east, maps);
    feed.next(ClusterEvent::getListed);
    watch(east, maps, new WatchScope("example.com/v1", "Widget", null, null, null, null));

    EAST.apply(
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Cluster
          names: {kind: Widget, plural: widgets}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
        """);
    ApiResource widgets = new ApiResource("example.com/v1", "Widget", "widgets", false, false);
    feed.next(ClusterEvent::getFacts, facts -> facts.getApis().contains(widgets));
    feed.next(ClusterEvent::getListed, list -> list.getKind().equals("Widget"));
    EAST.apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: first}}");
    change("first");
    EAST.kubectl("delete", "crd", "widgets.example.com");
    feed.next(ClusterEvent::getFacts, facts -> !facts.getApis().contains(widgets));

    assertThat(feed.all(ClusterEvent::getListed))
        .filteredOn(list -> list.getKind().equals("ConfigMap"))
        .hasSize(1);
    assertThat(feed.all(ClusterEvent::getWatchFailure)).isEmpty();
  }

  @Test
  void aMemberThatStopsIsReportedAndListedAgainWhenItReturns() {
    EAST.apply(manifest("ConfigMap", "survivor", ""));
    watch(east, maps);
    feed.next(ClusterEvent::getListed);

    EAST.stop();
    try {
      problem("connection refused");
      assertThat(source.notReady()).isEmpty();
    } finally {
      EAST.start();
    }

    feed.next(ClusterEvent::getFacts, ClusterFacts::getReachable);
    assertThat(change("survivor").getListId())
        .isEqualTo(feed.next(ClusterEvent::getListed).getListId());
  }

  @Test
  void eachBadKubeconfigIsExplainedUntilAGoodOneTakesItsPlace() {
    watch(Fleet.connection(cluster), maps);
    problem("default/" + cluster + " does not exist");
    Fleet.storeKubeconfig(cluster, "token: [canary");
    problem("not a valid kubeconfig");
    Fleet.storeKubeconfig(cluster, Fleet.withToken(EAST, "canary"));
    problem("401 Unauthorized");
    Fleet.storeKubeconfig(cluster, EAST.kubeconfigText());

    feed.next(ClusterEvent::getListed);
    assertThat(feed.all(ClusterEvent::getClaim)).hasSize(1);
    assertThat(feed.all(ClusterEvent::toString).toString()).doesNotContain("canary");
  }

  @Test
  void aKubeconfigThatNowLeadsElsewhereGivesANewIdentityBeforeANewList() {
    watch(Fleet.storeKubeconfig(cluster, EAST.kubeconfigText()), maps);
    String identity = feed.next(ClusterEvent::getFacts).getIdentity();
    feed.next(ClusterEvent::getListed);

    Fleet.storeKubeconfig(cluster, HUB.kubeconfigText());

    assertThat(feed.next(event -> event).getFacts().getIdentity())
        .isNotNull()
        .isNotEqualTo(identity);
    feed.next(ClusterEvent::getListed);
  }

  @Test
  void aForbiddenListIsReportedOnceAndRetried() {
    EAST.kubectl("create", "serviceaccount", "narrow", "--namespace=default");
    grant("get", "namespaces");
    String token = EAST.kubectl("create", "token", "narrow", "--namespace=default").strip();
    watch(Fleet.storeKubeconfig(cluster, Fleet.withToken(EAST, token)), maps);

    assertThat(feed.next(ClusterEvent::getWatchFailure).getMessage())
        .contains("configmaps is forbidden");
    assertThat(feed.all(ClusterEvent::getListed)).isEmpty();
    grant("list,watch", "configmaps");

    feed.next(ClusterEvent::getListed);
    assertThat(feed.all(ClusterEvent::getWatchFailure)).hasSize(1);
  }

  @Test
  void aMembersWatchAgeIsMeasuredUntilItLeaves() {
    Search age = fleet.meters.find("fleetstream.watch.age").tag("member", cluster);
    watch(east, maps);
    feed.next(ClusterEvent::getListed);
    assertThat(age.gauges()).hasSize(1);

    leave();

    await().until(() -> age.gauges().isEmpty());
  }

  private static void grant(String verbs, String resource) {
    EAST.kubectl("create", "clusterrole", resource, "--verb=" + verbs, "--resource=" + resource);
    EAST.kubectl(
        "create",
        "clusterrolebinding",
        resource,
        "--clusterrole=" + resource,
        "--serviceaccount=default:narrow");
  }

  @Test
  void onlyAHigherEpochOrAnotherIncarnationOrConnectionStartsANewEpoch() {
    watch(east, maps);
    feed.next(ClusterEvent::getClaim);
    long epoch = feed.offset();
    fleet.plan(cluster, new byte[] {1, 2, 3});
    fleet.plan(cluster, new WatchPlan(east, List.of(maps, secrets), epoch, 0L));
    feed.next(ClusterEvent::getListed, list -> list.getKind().equals("Secret"));
    assertThat(feed.all(ClusterEvent::getClaim)).hasSize(1);
    assertThat(fleet.deadLetters(cluster).next(DeadLetter::getReason)).contains("wire format");
    assertThat(DeadLetters.counter(fleet.meters, "event-source").count()).isEqualTo(1);

    for (WatchPlan plan :
        List.of(
            new WatchPlan(east, List.of(maps), epoch + 1, 0L),
            new WatchPlan(east, List.of(maps), epoch + 1, 1L),
            new WatchPlan(
                new Connection(ConnectionType.Hub, null, null, null),
                List.of(maps),
                epoch + 1,
                1L))) {
      fleet.plan(cluster, plan);
      feed.next(ClusterEvent::getClaim);
      feed.next(ClusterEvent::getListed);
    }
  }

  @Test
  void anObjectTooLargeForARecordIsListedByItsMetadata() {
    ApiClient client = new ApiClient(Kubeconfig.own(EAST.kubeconfig(), null));
    EAST.apply(manifest("ConfigMap", "huge", "data: {}"));
    for (String key : List.of("a", "b")) {
      // JSON spells each of these characters with six.
      ArrayNode patch = Json.array();
      ObjectNode add = patch.addObject().put("op", "add");
      String value = "\u0001".repeat(400_000);
      if (key.equals("a")) {
        add.put("path", "/data").putObject("value").put(key, value);
      } else {
        add.put("path", "/data/" + key).put("value", value);
      }
      Futures.await(client.patch(ApiPath.CONFIG_MAPS.in("default").named("huge"), patch));
    }
    watch(east, maps);

    assertThat(Json.parse(change("huge").getJson()).propertyNames())
        .containsOnly("apiVersion", "kind", "metadata");
    feed.next(ClusterEvent::getListed);
  }

  @Test
  void aListWithALostRecordGetsNoMarkerAndStartsOver() throws Exception {
    byte[] noise = new byte[200_000];
    new Random(1).nextBytes(noise);
    EAST.apply(manifest("ConfigMap", "refused", "binaryData: {a: '" + Fleet.base64(noise) + "'}"));
    fleet.limitRecords(Topic.EVENTS, 150_000);
    try {
      watch(east, maps);
      for (int epochs = 0; epochs < 3; epochs++) {
        feed.next(ClusterEvent::getClaim);
      }
      assertThat(feed.all(ClusterEvent::getListed)).isEmpty();
    } finally {
      fleet.limitRecords(Topic.EVENTS, KafkaSettings.MAX_RECORD_BYTES);
    }

    assertThat(change("refused").getListId())
        .isEqualTo(feed.next(ClusterEvent::getListed).getListId());
    await().until(() -> source.notReady().isEmpty());
  }
}
