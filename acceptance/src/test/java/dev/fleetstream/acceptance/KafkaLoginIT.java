package dev.fleetstream.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker whose listener takes only one OAuth token. */
@Order(3)
@OwnServers
class KafkaLoginIT {
  private static final String MODULE = OAuthBearerLoginModule.class.getName() + " required";
  private static final String TOKEN =
      Stream.of("{\"alg\":\"RS256\"}", "{\"sub\":\"fleet\",\"iat\":1,\"exp\":9999999999}", "signed")
          .map(part -> Base64.getUrlEncoder().withoutPadding().encodeToString(part.getBytes(UTF_8)))
          .collect(Collectors.joining("."));
  private static final String ADDRESS = "127.0.0.1:" + Product.freePort();

  @TempDir static Path dir;
  private static EmbeddedKafka broker;

  public static final class Validator implements AuthenticateCallbackHandler {
    @Override
    public void configure(
        Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaas) {}

    @Override
    public void handle(Callback[] callbacks) {
      if (callbacks[0] instanceof OAuthBearerValidatorCallback check) {
        if (check.tokenValue().equals(TOKEN)) {
          check.token(
              new BasicOAuthBearerToken(
                  TOKEN, Set.of(), System.currentTimeMillis() + 3_600_000, "fleet", 1L));
        } else {
          check.error("invalid_token", null, null);
        }
      }
    }

    @Override
    public void close() {}
  }

  @BeforeAll
  static void start() {
    String inner = "PLAINTEXT://127.0.0.1:" + Product.freePort() + ",OAUTH://" + ADDRESS;
    String controller = "127.0.0.1:" + Product.freePort();
    broker =
        EmbeddedKafka.start(
            dir.resolve("kafka"),
            0,
            Map.of(
                "listeners",
                inner + ",CONTROLLER://" + controller,
                "advertised.listeners",
                inner,
                "controller.quorum.voters",
                "1@" + controller,
                "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,OAUTH:SASL_PLAINTEXT",
                "listener.name.oauth.sasl.enabled.mechanisms",
                "OAUTHBEARER",
                "listener.name.oauth.oauthbearer.sasl.jaas.config",
                MODULE + ";",
                "listener.name.oauth.oauthbearer.sasl.server.callback.handler.class",
                Validator.class.getName()));
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void aCallbackHandlerInExtLogsAServiceIn() throws IOException {
    String settings =
        settings(
            """
            sasl.login.callback.handler.class=example.FixedTokenLogin
            sasl.jaas.config=%s token="%s";
            """
                .formatted(MODULE, TOKEN));
    String[] reconciler = {
      "reconciler",
      "--partitions=1",
      "--kafka-config=" + settings,
      "--data-dir=" + dir.resolve("data")
    };
    Product.run(Map.of("FLEETSTREAM_PORT", "0"), reconciler)
        .failedSaying("example.FixedTokenLogin", "the folder ext");

    Path jar =
        TestJar.build(
            Product.home().resolve("ext/login.jar"), Product.JAR.toString(), "FixedTokenLogin");
    Daemon service = Daemon.start(Map.of(), Product.freePort(), reconciler);
    try {
      service.awaitReady();
    } finally {
      service.kill();
      Files.delete(jar);
    }
  }

  @Test
  void clientCredentialsNeedNoJarAndNoSystemProperty() throws IOException {
    HttpServer issuer =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    issuer.createContext(
        "/token",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange
                .getResponseBody()
                .write(("{\"access_token\":\"" + TOKEN + "\"}").getBytes(UTF_8));
          }
        });
    issuer.start();
    try {
      String settings =
          settings(
              """
              sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
              sasl.jaas.config=%s;
              sasl.oauthbearer.token.endpoint.url=http://127.0.0.1:%d/token
              sasl.oauthbearer.client.credentials.client.id=fleet
              sasl.oauthbearer.client.credentials.client.secret=secret
              """
                  .formatted(MODULE, issuer.getAddress().getPort()));

      Product.Run doctor =
          Product.run(
              Map.of("KUBECONFIG", dir.resolve("no-hub").toString()),
              "doctor",
              "--kafka-config=" + settings);

      assertThat(doctor.out()).as(doctor.err()).contains(ADDRESS + ", with 1 broker");
    } finally {
      issuer.stop(0);
    }
  }

  private static String settings(String login) {
    return Product.file(
        "oauth.properties",
        "bootstrap.servers=%s%nsecurity.protocol=SASL_PLAINTEXT%nsasl.mechanism=OAUTHBEARER%n%s"
            .formatted(ADDRESS, login));
  }
}
