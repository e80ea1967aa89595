package dev.fleetstream.tunnel;

import static dev.fleetstream.tunnel.Lab.eventually;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.LoginProxy;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Watch;
import dev.fleetstream.access.http.Response;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.tunnel.agent.Agent;
import dev.fleetstream.tunnel.credential.AgentRegistration;
import dev.fleetstream.tunnel.credential.GatewayToken;
import dev.fleetstream.tunnel.gateway.Gateway;
import dev.fleetstream.tunnel.protocol.Channels;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class TunnelTest {
  private static final ApiPath MAPS = ApiPath.CONFIG_MAPS.in("default");

  private final Lab lab = new Lab();
  private final URI url = Lab.freeUrl();
  private final AgentRegistration registered = lab.register("m-" + UUID.randomUUID());

  @BeforeEach
  void install() {
    lab.install(lab.edge, registered, "");
  }

  @AfterEach
  void stop() {
    lab.close();
  }

  @Test
  void eitherReplicaCarriesLargeWritesAndAWatchThatNobodyReadsHoldsUpNothing() {
    URI other = Lab.freeUrl();
    lab.gateway(url);
    lab.gateway(other);
    lab.agent(lab.edge, url);
    lab.reach(registered, url);
    ApiClient member = lab.reach(registered, other);
    Query large = new Query(MAPS, "size=large", false);
    CompletableFuture<Boolean> reading = new CompletableFuture<>();
    Set<String> seen = ConcurrentHashMap.newKeySet();
    member.watch(
        large,
        Futures.await(member.resourceVersion(large)),
        Duration.ofMinutes(5),
        event -> reading.thenRun(() -> seen.add(Json.text(event.object(), "/data/k"))));

    // More than all windows on the way, and fewer events than the server keeps for a slow watcher.
    List<String> values = IntStream.range(0, 9).mapToObj(i -> (i + "é").repeat(330_000)).toList();
    values.stream()
        .map(
            value ->
                member.apply(
                    MAPS.named("m" + value.hashCode()), configMap("m" + value.hashCode(), value)))
        .toList()
        .forEach(Futures::await);

    assertThat(Futures.await(member.list(large))).hasSize(9);
    reading.complete(true);
    eventually().until(() -> seen.containsAll(values));
  }

  @Test
  void hundredsOfWatchesOpenAndAreCancelledAndTheTunnelStays() {
    lab.gateway(url);
    lab.agent(lab.edge, url);
    ApiClient member = lab.reach(registered, url);
    Query many = new Query(MAPS, null, "many", true);
    String version = Futures.await(member.resourceVersion(many));
    Set<Integer> told = ConcurrentHashMap.newKeySet();
    List<Watch> watches =
        IntStream.range(0, 300)
            .mapToObj(
                i ->
                    member.watch(
                        many,
                        version,
                        Duration.ofMinutes(5),
                        event ->
                            completedFuture(
                                event.type() != WatchEvent.Type.BOOKMARK && told.add(i))))
            .toList();
    lab.edge.kubectl("create", "configmap", "many");
    eventually().until(() -> told.size() == 300);

    watches.stream().skip(1).forEach(Watch::cancel);
    told.clear();
    lab.edge.kubectl("delete", "configmap", "many");

    eventually().until(() -> told.contains(0));
  }

  @Test
  void impersonationRefusalsAndKubectlPassThrough(@TempDir Path folder) throws Exception {
    lab.gateway(url);
    lab.agent(lab.edge, url);
    ApiClient member = lab.reach(registered, url);
    Path kubeconfig =
        Files.writeString(folder.resolve("config"), lab.keys.kubeconfig(registered, url));

    assertThatThrownBy(() -> Futures.await(member.as("nobody").get(MAPS.named("a"))))
        .hasMessageContaining("User \"nobody\" cannot get");
    assertThat(Futures.await(member.find(MAPS.named("absent")))).isEmpty();
    assertThat(
            lab.edge.kubectl(
                "--kubeconfig",
                kubeconfig.toString(),
                "--as=a",
                "--as-group=b",
                "--as-group=c",
                "auth",
                "whoami"))
        .contains("[b c system:authenticated]");
    assertThat(
            lab.request(
                url,
                "GET",
                "/clusters/" + registered.cluster() + "/version",
                lab.keys.tokens().sign(GatewayToken.services(registered))))
        .as("over HTTP/1.1")
        .contains("200 ", "gitVersion");
  }

  @Test
  void aBodyThatIsCutFailsAndTheReasonIsGivenUntilAnAgentIsBack() {
    lab.gateway(url);
    Agent agent = lab.agent(lab.edge, url);
    ApiClient member = lab.reach(registered, url);
    Response watch =
        Futures.await(
            member.forward(
                "GET", "/api/v1/limitranges?watch=true&resourceVersion=0", Map.of(), new byte[0]));

    agent.close();

    assertThatThrownBy(() -> Futures.await(watch.read())).isInstanceOf(NoAnswerException.class);
    eventually()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> Futures.await(member.version()))
                    .hasMessageContaining("no agent of " + registered.cluster() + " is connected"));
    lab.agent(lab.edge, url);
    lab.reach(registered, url);
  }

  @Test
  void anAgentComesBackWithItsGatewayAndASecondStandsInForAReplicaThatIsLost() {
    URI second = Lab.freeUrl();
    URI front = Lab.freeUrl();
    Gateway gateway = lab.gateway(url);
    lab.gateway(front);
    Agent agent = lab.agent(lab.edge, url);
    lab.reach(registered, front);

    gateway.close();
    eventually()
        .untilAsserted(
            () ->
                assertThat(agent.notReady().orElse(""))
                    .contains("cannot reach the gateway at " + url));
    lab.gateway(url);
    lab.reach(registered, front);

    Gateway lost = lab.gateway(second);
    lab.agent(lab.edge, second);
    eventually().until(() -> holder().equals(second.getAuthority()));
    lost.close();
    lab.reach(registered, front);
    assertThat(holder()).isEqualTo(url.getAuthority());
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "socks5"})
  void anAgentDialsThroughAProxyThatAloneKnowsTheGatewaysName(String scheme) {
    lab.gateway(url);
    try (LoginProxy proxy = new LoginProxy(scheme, url.getPort())) {
      String address = scheme + "://%s@127.0.0.1:" + proxy.port();
      lab.install(lab.edge, registered, address.formatted("ann:canary"));
      Agent agent = lab.agent(lab.edge, URI.create("https://gateway.invalid"));
      eventually()
          .untilAsserted(
              () ->
                  assertThat(agent.notReady().orElse(""))
                      .contains("through the proxy " + scheme)
                      .doesNotContain("canary"));

      lab.install(lab.edge, registered, address.formatted(LoginProxy.LOGIN));

      lab.reach(registered, url);
      assertThat(proxy.targets).containsOnly("gateway.invalid");
    }
  }

  @Test
  void anAgentShowsItsTokenToNoServerOfAnotherAuthority() {
    Agent agent = lab.agent(lab.edge, Lab.client(lab.hub).server());

    eventually()
        .untilAsserted(
            () -> assertThat(agent.notReady().orElse("")).contains("must pass TLS through"));
  }

  @Test
  void aConnectionIsKeptWhileAnythingArrivesAndClosedAfterTwelveSilentSeconds() {
    EmbeddedChannel connection = new EmbeddedChannel();
    connection.freezeTime();
    Channels.requestStreams(connection);
    for (int second = 1; second <= 72; second++) {
      assertThat(connection.isOpen()).as("at %d s", second).isTrue();
      connection.advanceTimeBy(1, TimeUnit.SECONDS);
      connection.runPendingTasks();
      if (second % 10 == 0 && second <= 60) {
        // An empty SETTINGS frame.
        connection.writeInbound(Unpooled.wrappedBuffer(new byte[] {0, 0, 0, 4, 0, 0, 0, 0, 0}));
      }
    }
    assertThat(connection.isOpen()).isFalse();
  }

  private String holder() {
    return Json.text(
        lab.hub.get("lease", "fleetstream", "agent-" + registered.cluster()).orElseThrow(),
        "/spec/holderIdentity");
  }

  private static ObjectNode configMap(String name, String value) {
    ObjectNode map = Json.object().put("apiVersion", "v1").put("kind", "ConfigMap");
    map.putObject("metadata").put("name", name).putObject("labels").put("size", "large");
    map.putObject("data").put("k", value);
    return map;
  }
}
