package dev.fleetstream.tunnel;

import static dev.fleetstream.tunnel.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.tunnel.agent.Agent;
import dev.fleetstream.tunnel.credential.AgentRegistration;
import dev.fleetstream.tunnel.credential.GatewayToken;
import java.io.IOException;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CredentialsTest {
  private final Lab lab = new Lab();
  private final URI url = Lab.freeUrl();

  @AfterEach
  void stop() {
    lab.close();
  }

  @Test
  void anAgentsTokensReachNoClusterAndTellOfNone() throws Exception {
    AgentRegistration first = lab.register("first");
    AgentRegistration second = lab.register("second");
    lab.gateway(url);
    lab.install(lab.hub, first, "");
    lab.install(lab.edge, second, "");
    lab.agent(lab.hub, url);
    lab.agent(lab.edge, url);
    ApiClient toFirst = lab.reach(first, url);
    ApiClient toSecond = lab.reach(second, url);

    Set<String> answers = new HashSet<>();
    for (String token : List.of(lab.credential(lab.edge), lab.joinToken(second), "", "a.b.c")) {
      for (String cluster : List.of("first", "second", "nobody")) {
        answers.add(lab.request(url, "GET", "/clusters/" + cluster + "/api/v1/secrets", token));
        answers.add(
            lab.request(
                url,
                "DELETE",
                "/clusters/" + cluster + "/api/v1/namespaces/fleetstream-agent",
                token));
      }
    }
    assertThat(answers).singleElement().asString().startsWith("401 ").doesNotContain("first");

    String servicesOfSecond = lab.keys.tokens().sign(GatewayToken.services(second));
    assertThat(lab.request(url, "GET", "/clusters/first/version", servicesOfSecond))
        .startsWith("401 ");
    assertThat(lab.request(url, "GET", "/clusters/second/../first/version", servicesOfSecond))
        .doesNotContain("gitVersion");
    assertThat(exchange(url, servicesOfSecond, "uid", "n")).startsWith("401 ");
    assertThat(exchange(url, lab.credential(lab.edge), Lab.uid(lab.hub), ""))
        .startsWith("401 ")
        .contains("another cluster");
    assertThat(uidSeenBy(toFirst)).isEqualTo(Lab.uid(lab.hub));
    assertThat(uidSeenBy(toSecond)).isEqualTo(Lab.uid(lab.edge));
  }

  @Test
  void ofManyWhoRaceWithOneJoinTokenAtTwoReplicasOneJoinsAndMayAskAgain() throws Exception {
    String token = lab.joinToken(lab.register("raced"));
    List<URI> replicas = List.of(url, Lab.freeUrl());
    replicas.forEach(lab::gateway);

    ExecutorService threads = Executors.newCachedThreadPool();
    List<Callable<String>> joins =
        IntStream.range(0, 6)
            .<Callable<String>>mapToObj(
                i -> () -> exchange(replicas.get(i % 2), token, "uid", "nonce" + i))
            .toList();
    List<String> answers = new ArrayList<>();
    for (var answer : threads.invokeAll(joins)) {
      answers.add(answer.get());
    }
    threads.shutdown();

    assertThat(answers).filteredOn(answer -> answer.contains("has been used")).hasSize(5);
    int winner = Iterables.indexOf(answers, answer -> answer.startsWith("200 "));
    assertThat(exchange(url, token, "uid", "nonce" + winner)).startsWith("200 ");
  }

  @Test
  void aJoinTokenExpiresIsSupersededAndIsBoundToAKnownCluster() throws Exception {
    AgentRegistration earlier = lab.register("bound");
    AgentRegistration agent = lab.register(earlier.withNextJoin(Instant.now()));
    String token =
        lab.keys
            .tokens()
            .sign(GatewayToken.join(agent, "right", Instant.now().plus(Duration.ofHours(1))));
    lab.gateway(url);

    assertThat(exchange(url, lab.joinToken(earlier), "right", "n"))
        .contains("401 ", "is not the latest");
    assertThat(exchange(url, token, "wrong", "n")).contains("401 ", "another cluster", "--replace");
    lab.ahead = Duration.ofHours(2);
    assertThat(exchange(url, token, "right", "n"))
        .contains("401 ", "expired at", "cluster add bound");
    lab.ahead = Duration.ZERO;
    assertThat(exchange(url, token, "right", "n")).startsWith("200 ");
  }

  @Test
  void aCredentialRenewsItselfAndACopyOfAnOldOneExpires() throws Exception {
    AgentRegistration registered = lab.register("renewed");
    lab.gateway(url);
    lab.install(lab.edge, registered, "");
    connectOnce();
    String first = lab.credential(lab.edge);
    connectOnce();
    assertThat(lab.credential(lab.edge)).as("a restart renews nothing").isEqualTo(first);

    lab.ahead = Duration.ofDays(170);
    connectOnce();
    lab.ahead = Duration.ofDays(340);
    connectOnce();

    assertThat(exchange(url, first, Lab.uid(lab.edge), "")).contains("401 ", "expired at");
  }

  @Test
  void aNewManifestEndsTheOldAgentOnlyOnceItIsUsed() throws Exception {
    AgentRegistration registered = lab.register("rejoined");
    lab.install(lab.edge, registered, "");
    lab.gateway(url);
    Agent agent = lab.agent(lab.edge, url);
    lab.reach(registered, url);
    String next = lab.joinToken(lab.register(registered.withNextJoin(Instant.now())));
    URI later = Lab.freeUrl();
    lab.gateway(later);
    assertThat(exchange(later, lab.credential(lab.edge), Lab.uid(lab.edge), "")).startsWith("200 ");

    assertThat(exchange(later, next, "elsewhere", "n")).startsWith("200 ");

    eventually()
        .untilAsserted(
            () -> assertThat(agent.notReady().orElse("")).contains("joined with a later manifest"));
  }

  @Test
  void deletingTheFleetClusterEndsItsTokensAndANewOneOfThatNameRevivesNone() throws Exception {
    AgentRegistration registered = lab.register("deleted");
    lab.install(lab.edge, registered, "");
    lab.gateway(url);
    Agent agent = lab.agent(lab.edge, url);
    ApiClient member = lab.reach(registered, url);
    eventually().until(() -> lab.hub.get("lease", "fleetstream", "agent-deleted").isPresent());

    lab.hub.kubectl("delete", "fleetcluster", "deleted");

    eventually()
        .untilAsserted(
            () -> assertThat(agent.notReady().orElse("")).contains("the member was removed"));
    eventually().until(() -> lab.hub.get("lease", "fleetstream", "agent-deleted").isEmpty());
    String newToken = lab.joinToken(lab.register("deleted"));
    eventually().until(() -> exchange(url, newToken, "uid", "n").startsWith("200 "));
    assertThat(exchange(url, lab.credential(lab.edge), Lab.uid(lab.edge), "")).startsWith("401 ");
    assertThatThrownBy(() -> Futures.await(member.version())).hasMessageContaining("401");
  }

  @Test
  void anotherVersionOfTheProtocolIsToldWhichOneIsSpoken() throws Exception {
    lab.gateway(url);

    assertThat(lab.request(url, "GET", "/agent/v2/tunnel", "")).contains("426 ", "version 1");
  }

  private void connectOnce() {
    try (Agent agent = lab.agent(lab.edge, url)) {
      eventually().untilAsserted(() -> assertThat(agent.notReady()).isEmpty());
    }
  }

  private String exchange(URI gateway, String token, String uid, String nonce)
      throws IOException, GeneralSecurityException {
    return lab.request(
        gateway,
        "POST",
        "/agent/v1/credential",
        token,
        "Fleetstream-Cluster-Uid",
        uid,
        "Fleetstream-Join-Nonce",
        nonce);
  }

  private static String uidSeenBy(ApiClient client) {
    return Json.text(
        Futures.await(client.get(ApiPath.NAMESPACES.named("kube-system"))), "/metadata/uid");
  }
}
