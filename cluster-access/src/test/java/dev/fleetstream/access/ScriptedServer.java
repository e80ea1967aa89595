package dev.fleetstream.access;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.Http2Settings;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A TLS server on loopback, for what a real API server cannot be told to do. */
public final class ScriptedServer implements AutoCloseable {
  public static final TestCertificate LOOPBACK = TestCertificate.of("EC", "127.0.0.1");
  private static final Vertx VERTX =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setUseDaemonThread(true));

  public final AtomicInteger connections = new AtomicInteger();
  private final TestCertificate identity;
  private final HttpServer server;

  public ScriptedServer(Handler<HttpServerRequest> script) {
    this(LOOPBACK, options -> {}, script);
  }

  public ScriptedServer(
      TestCertificate identity,
      Consumer<HttpServerOptions> changes,
      Handler<HttpServerRequest> script) {
    this.identity = identity;
    HttpServerOptions options =
        new HttpServerOptions()
            .setSsl(true)
            .setUseAlpn(true)
            .setInitialSettings(new Http2Settings().setMaxConcurrentStreams(100))
            .setKeyCertOptions(keysOf(identity));
    changes.accept(options);
    server =
        VERTX
            .createHttpServer(options)
            .connectionHandler(
                connection -> {
                  connections.incrementAndGet();
                  connection.exceptionHandler(expected -> {});
                })
            .exceptionHandler(expected -> {})
            .requestHandler(script)
            .listen(0, "127.0.0.1")
            .await();
  }

  static PemKeyCertOptions keysOf(TestCertificate identity) {
    return new PemKeyCertOptions()
        .setCertValue(Buffer.buffer(identity.certificate()))
        .setKeyValue(Buffer.buffer(identity.pkcs8Key()));
  }

  static Vertx vertx() {
    return VERTX;
  }

  public int port() {
    return server.actualPort();
  }

  public ApiClient client() {
    return new ApiClient(kubeconfig());
  }

  /** With more fields for the kubeconfig's cluster, and with those of its user. */
  public ApiClient client(String address, String cluster, String user) {
    return new ApiClient(kubeconfig(address, cluster, user));
  }

  public Kubeconfig kubeconfig() {
    return kubeconfig("https://127.0.0.1:" + port(), "", "token: own");
  }

  private Kubeconfig kubeconfig(String address, String cluster, String user) {
    String text =
        """
        contexts: [{name: a, context: {cluster: a, user: a}}]
        clusters: [{name: a, cluster: {server: "%s", certificate-authority-data: %s, %s}}]
        users: [{name: a, user: {%s}}]
        """
            .formatted(address, TestCertificate.base64(identity.certificate()), cluster, user);
    return Kubeconfig.untrusted("it", text, Set.of());
  }

  @Override
  public void close() {
    server.close().await();
  }
}
