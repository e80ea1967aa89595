package dev.fleetstream.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetServerOptions;
import io.vertx.core.net.NetSocket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** An HTTP, HTTPS or SOCKS5 proxy that wants a login, and leads every name to one loopback port. */
public final class LoginProxy implements AutoCloseable {
  public static final String LOGIN = "ann:p%40ss+word";
  private static final String PASSWORD = "p@ss+word";

  public final List<String> targets = new CopyOnWriteArrayList<>();
  private final NetClient onward = ScriptedServer.vertx().createNetClient();
  private final NetServer server;
  private final int target;

  public LoginProxy(String scheme, int target) {
    this.target = target;
    NetServerOptions options = new NetServerOptions();
    if (scheme.equals("https")) {
      options.setSsl(true).setKeyCertOptions(ScriptedServer.keysOf(ScriptedServer.LOOPBACK));
    }
    server =
        ScriptedServer.vertx()
            .createNetServer(options)
            .connectHandler(scheme.equals("socks5") ? this::socks : this::http)
            .listen(0, "127.0.0.1")
            .await();
  }

  public int port() {
    return server.actualPort();
  }

  @Override
  public void close() {
    server.close().await();
    onward.close().await();
  }

  private void http(NetSocket client) {
    client.handler(
        head -> {
          if (head.toString().contains("Basic " + TestCertificate.base64("ann:" + PASSWORD))) {
            relay(
                client,
                head.toString().split("[ :]", -1)[1],
                Buffer.buffer("HTTP/1.1 200 OK\r\n\r\n"));
          } else {
            client.end(Buffer.buffer("HTTP/1.1 407 Login\r\nContent-Length: 0\r\n\r\n"));
          }
        });
  }

  private void socks(NetSocket client) {
    client.handler(
        message -> {
          if (message.getByte(0) == 1) {
            boolean known = message.toString(UTF_8).endsWith(PASSWORD);
            client.write(Buffer.buffer(new byte[] {1, (byte) (known ? 0 : 1)}));
          } else if (message.length() < 7) {
            client.write(Buffer.buffer(new byte[] {5, 2}));
          } else {
            relay(
                client,
                message.getString(5, 5 + message.getByte(4)),
                Buffer.buffer(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0}));
          }
        });
  }

  private void relay(NetSocket client, String name, Buffer consent) {
    targets.add(name);
    onward
        .connect(target, "127.0.0.1")
        .onSuccess(
            server -> {
              server.pipeTo(client);
              client.pipeTo(server);
              client.write(consent);
            });
  }
}
