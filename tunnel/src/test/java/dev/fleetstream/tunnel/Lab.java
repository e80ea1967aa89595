package dev.fleetstream.tunnel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import dev.fleetstream.tunnel.agent.Agent;
import dev.fleetstream.tunnel.agent.AgentSettings;
import dev.fleetstream.tunnel.credential.AgentRegistration;
import dev.fleetstream.tunnel.credential.GatewayKeys;
import dev.fleetstream.tunnel.credential.GatewayToken;
import dev.fleetstream.tunnel.gateway.Gateway;
import dev.fleetstream.tunnel.protocol.SecretData;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.awaitility.core.ConditionFactory;

/** A hub with gateways, and members with agents, all in this process but for the API servers. */
final class Lab implements AutoCloseable {
  private static final TestClusters CLUSTERS = TestClusters.shared("hub", "edge");

  final TestCluster hub = CLUSTERS.cluster("hub");
  final TestCluster edge = CLUSTERS.cluster("edge");
  final GatewayKeys keys;

  /** How far the gateways' and the agents' clocks are ahead. */
  volatile Duration ahead = Duration.ZERO;

  private final InstantSource clock = () -> Instant.now().plus(ahead);
  private final List<Service> services = new ArrayList<>();

  Lab() {
    ApiClient api = client(hub);
    HubSetup.installDefinitions(api);
    HubSetup.ensureNamespace(api);
    keys = GatewayKeys.of(HubSetup.findOrCreate(api, GatewayKeys.SECRET, GatewayKeys::newSecret));
  }

  static ConditionFactory eventually() {
    return await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(50))
        .ignoreExceptionsInstanceOf(ApiException.class);
  }

  static ApiClient client(TestCluster cluster) {
    return new ApiClient(Kubeconfig.own(cluster.kubeconfig(), null));
  }

  static URI freeUrl() {
    return URI.create("https://127.0.0.1:" + freePort());
  }

  Gateway gateway(URI url) {
    Gateway gateway =
        start(
            new Gateway(
                client(hub),
                new InetSocketAddress(url.getHost(), url.getPort()),
                url.getHost(),
                clock,
                new SimpleMeterRegistry()));
    eventually().until(() -> gateway.notReady().isEmpty());
    return gateway;
  }

  AgentRegistration register(String name) {
    return register(AgentRegistration.first(name, Instant.now()));
  }

  AgentRegistration register(AgentRegistration agent) {
    hub.apply(
        """
        ---
        {apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: %s, annotations: %s}, spec: {connection: {agent: true}}}
        """
            .formatted(agent.cluster(), Json.tree(agent.annotations())));
    return agent;
  }

  String joinToken(AgentRegistration agent) {
    return keys.tokens().sign(GatewayToken.join(agent, "", Instant.now().plus(Duration.ofDays(1))));
  }

  /** Gives a cluster the Secret of a manifest, and no credential. */
  void install(TestCluster member, AgentRegistration agent, String proxy) {
    member.apply(
        """
        ---
        {apiVersion: v1, kind: Namespace, metadata: {name: fleetstream-agent}}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: fleetstream-agent, namespace: fleetstream-agent}, data: %s}
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: fleetstream-agent-credential, namespace: fleetstream-agent}, data: {credential: ''}}
        """
            .formatted(
                new AgentSettings(keys.authority().certificatePem(), joinToken(agent), proxy)
                    .data()));
  }

  Agent agent(TestCluster member, URI gateway) {
    return start(
        new Agent(
            client(member),
            gateway,
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            clock));
  }

  /** What the agent in a cluster keeps. */
  String credential(TestCluster member) {
    return SecretData.text(
        member.get("secret", "fleetstream-agent", "fleetstream-agent-credential").orElseThrow(),
        "credential");
  }

  static String uid(TestCluster cluster) {
    return Json.text(cluster.get("namespace", null, "kube-system").orElseThrow(), "/metadata/uid");
  }

  /** The services' client, once it answers. */
  ApiClient reach(AgentRegistration agent, URI gateway) {
    ApiClient client =
        new ApiClient(
            Kubeconfig.untrusted("the kubeconfig", keys.kubeconfig(agent, gateway), Set.of()));
    eventually().until(() -> Futures.await(client.version()).startsWith("v1."));
    return client;
  }

  /** One request from an HTTP client that is not ours: "STATUS BODY". */
  String request(URI gateway, String method, String path, String token, String... headers)
      throws IOException, GeneralSecurityException {
    KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
    trusted.load(null, null);
    trusted.setCertificateEntry("gateway", keys.authority().certificate());
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    HttpsURLConnection call =
        (HttpsURLConnection) URI.create(gateway + path).toURL().openConnection();
    call.setSSLSocketFactory(tls.getSocketFactory());
    call.setHostnameVerifier((host, session) -> host.equals("127.0.0.1"));
    call.setRequestMethod(method);
    call.setRequestProperty("Authorization", "Bearer " + token);
    for (int i = 0; i < headers.length; i += 2) {
      call.setRequestProperty(headers[i], headers[i + 1]);
    }
    int status = call.getResponseCode();
    try (InputStream body = status < 400 ? call.getInputStream() : call.getErrorStream()) {
      return status + " " + new String(body.readAllBytes(), UTF_8);
    }
  }

  @Override
  public void close() {
    Lists.reverse(services).forEach(Service::close);
  }

  private <T extends Service> T start(T service) {
    services.add(service);
    service.start();
    return service;
  }

  /** Below the range from which the system picks ports for outgoing connections. */
  private static int freePort() {
    while (true) {
      try (ServerSocket socket =
          new ServerSocket(
              ThreadLocalRandom.current().nextInt(20_000, 30_000),
              0,
              InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (BindException taken) {
        // Try another.
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
