package dev.fleetstream.access.client;

import static dev.fleetstream.access.api.Futures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Discovery;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.Page;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

class ApiClientTest {
  private static final TestCluster HUB = TestClusters.shared("hub").cluster("hub");
  private static final ApiClient CLIENT = new ApiClient(Kubeconfig.own(HUB.kubeconfig(), null));
  private static final ApiPath MAPS = ApiPath.CONFIG_MAPS.in("default");

  private static ObjectNode object(String apiVersion, String kind, String name) {
    ObjectNode object = Json.object().put("apiVersion", apiVersion).put("kind", kind);
    object.putObject("metadata").put("name", name);
    return object;
  }

  private static ObjectNode map(String name, String value) {
    ObjectNode map = object("v1", "ConfigMap", name);
    map.putObject("data").put("a", value);
    return map;
  }

  private static ApiClient edited(
      BiConsumer<ObjectNode, ObjectNode> clusterAndUser, String... allowedExec) {
    ObjectNode config =
        Json.parseObject(HUB.kubectl("config", "view", "--raw", "--minify", "--output=json"));
    clusterAndUser.accept(
        (ObjectNode) config.at("/clusters/0/cluster"), (ObjectNode) config.at("/users/0/user"));
    return new ApiClient(
        Kubeconfig.untrusted("the edited kubeconfig", Json.write(config), Set.of(allowedExec)));
  }

  private static CompletableFuture<ObjectNode> probe(ApiClient client) {
    return client.get(ApiPath.NAMESPACES.named("default"));
  }

  @Test
  void writesHonourForceDryRunAndPreconditions() {
    ApiPath path = MAPS.named("writes");
    await(CLIENT.withFieldManager("other").apply(path, map("writes", "theirs")));

    assertThatThrownBy(() -> await(CLIENT.apply(path, map("writes", "ours"))))
        .isInstanceOfSatisfying(
            StatusException.class,
            e -> {
              assertThat(e.code()).isEqualTo(409);
              assertThat(e.causes())
                  .extracting(StatusException.Cause::field)
                  .containsExactly(".data.a");
            });
    await(
        CLIENT.apply(
            path, map("writes", "ours"), ApiClient.Option.FORCE, ApiClient.Option.DRY_RUN));
    await(CLIENT.delete(path, null, ApiClient.Propagation.Background, ApiClient.Option.DRY_RUN));
    assertThat(Json.text(await(CLIENT.get(path)), "/data/a")).isEqualTo("theirs");

    ObjectNode live =
        await(
            CLIENT.patch(
                path, Json.parse("[{\"op\":\"add\",\"path\":\"/data/a\",\"value\":\"é\"}]")));
    assertThat(Json.text(live, "/data/a")).isEqualTo("é");
    assertThatThrownBy(() -> await(CLIENT.delete(path, "other", ApiClient.Propagation.Background)))
        .matches(e -> StatusException.hasCode(e, 409));
    await(CLIENT.delete(path, Json.text(live, "/metadata/uid"), ApiClient.Propagation.Background));
    assertThat(await(CLIENT.find(path))).isEmpty();
  }

  @Test
  void anAppliedValueArrivesAsItWasWritten() {
    String value = "é 😀 \u007f \u0085 \u0090 \u2028 \ufffe \t / \\";
    assertThat(Json.text(await(CLIENT.apply(MAPS.named("text"), map("text", value))), "/data/a"))
        .isEqualTo(value);
  }

  @Test
  void aNameStaysOneSegmentOfThePath() {
    String name = "system:a b?c#d+é";
    ApiPath roles = ApiPath.of("rbac.authorization.k8s.io/v1", "clusterroles");
    await(CLIENT.apply(roles.named(name), object(roles.apiVersion(), "ClusterRole", name)));

    assertThat(HUB.get("clusterrole", null, name)).isPresent();
    for (String bad : List.of("", "..", "default/status")) {
      assertThatThrownBy(() -> await(CLIENT.get(ApiPath.NAMESPACES.named(bad))))
          .hasMessageContaining("not a valid name");
    }
  }

  @Test
  void aListComesInPagesAndAWatchContinuesFromIt() {
    ApiPath maps = ApiPath.CONFIG_MAPS.in("kube-public");
    for (int i = 0; i < 260; i++) {
      await(CLIENT.create(maps, map("page-" + i, "")));
    }
    Query query = new Query(maps, "!absent", false);
    Page first = await(CLIENT.page(query, null));
    assertThat(first.next()).isNotNull();
    assertThat(await(CLIENT.list(query)))
        .hasSize(260)
        .allMatch(item -> Json.text(item, "/kind").equals("ConfigMap"));

    await(CLIENT.apply(maps.named("late"), map("late", "x".repeat(500_000))));
    await(CLIENT.delete(maps.named("late"), null, ApiClient.Propagation.Background));
    List<WatchEvent.Type> seen = new CopyOnWriteArrayList<>();
    await(
        CLIENT
            .watch(
                query,
                first.resourceVersion(),
                Duration.ofSeconds(2),
                event -> completedFuture(seen.add(event.type())))
            .done());
    assertThat(seen).startsWith(WatchEvent.Type.ADDED, WatchEvent.Type.DELETED);
  }

  @Test
  void aWatchOfAnUnservedKindFailsWithTheServersAnswer() {
    Watch watch =
        CLIENT.watch(
            Query.all(ApiPath.of("example.com/v1", "nothings")),
            "1",
            Duration.ofSeconds(5),
            event -> completedFuture(true));
    assertThatThrownBy(() -> await(watch.done())).matches(e -> StatusException.hasCode(e, 404));
  }

  @Test
  void discoveryListsOnlyWhatCanBeListedWatchedAndPatched() {
    Discovery discovery = await(CLIENT.discovery());

    assertThat(discovery.apis())
        .contains(
            new ApiResource("apps/v1", "Deployment", "deployments", true, true),
            new ApiResource("v1", "Namespace", "namespaces", false, true));
    assertThat(discovery.find("v1", "Binding")).isEmpty();
  }

  @Test
  void aServerThatDoesNotAnswerIsExplained() throws IOException {
    ApiClient client;
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      client =
          edited(
              (cluster, user) ->
                  cluster.put("server", "https://127.0.0.1:" + silent.getLocalPort()));
      assertThatThrownBy(() -> await(probe(client.withTimeout(Duration.ofMillis(300)))))
          .isInstanceOf(NoAnswerException.class)
          .hasMessageEndingWith("timed out");
    }
    org.awaitility.Awaitility.await()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> await(probe(client)))
                    .isInstanceOf(NoAnswerException.class)
                    .hasMessageEndingWith("connection refused"));
  }

  @Test
  void theServersCertificateHasToFitTheKubeconfig() {
    assertThatThrownBy(
            () ->
                await(
                    probe(edited((cluster, user) -> cluster.remove("certificate-authority-data")))))
        .hasMessageContaining("TLS failed");
    assertThatThrownBy(
            () ->
                await(
                    probe(
                        edited(
                            (cluster, user) -> cluster.put("tls-server-name", "other.example")))))
        .hasMessageContainingAll("does not fit the kubeconfig", "other.example");
    await(probe(edited((cluster, user) -> cluster.put("tls-server-name", "localhost"))));
    await(
        probe(
            edited(
                (cluster, user) ->
                    cluster
                        .put("insecure-skip-tls-verify", true)
                        .remove("certificate-authority-data"))));
  }

  @Test
  void aRefusedTokenIsRenewedThroughThePlugin(@TempDir Path directory) throws IOException {
    HUB.kubectl("create", "serviceaccount", "renewed", "--namespace=default");
    Path credential =
        Files.writeString(directory.resolve("credential"), "{\"status\":{\"token\":\"expired\"}}");
    ApiClient client =
        edited(
            (cluster, user) ->
                user.removeAll()
                    .putObject("exec")
                    .put("command", "cat")
                    .putArray("args")
                    .add(credential.toString()),
            "cat");
    assertThatThrownBy(() -> await(client.version())).hasMessageContaining("401 Unauthorized");

    String token = HUB.kubectl("create", "token", "renewed", "--namespace=default").strip();
    Files.writeString(credential, "{\"status\":{\"token\":\"" + token + "\"}}");

    org.awaitility.Awaitility.await()
        .ignoreExceptions()
        .until(() -> await(client.version()).startsWith("v1."));
  }
}
