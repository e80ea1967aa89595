package dev.fleetstream.applier;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** A loopback port that takes connections and never answers. Closing it resets them. */
final class SilentServer implements AutoCloseable {
  private final ServerSocket socket = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());

  SilentServer() throws IOException {}

  String address() {
    return "127.0.0.1:" + socket.getLocalPort();
  }

  String kubeconfig() {
    return """
        {"apiVersion": "v1", "kind": "Config", "current-context": "c",
         "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
         "clusters": [{"name": "c", "cluster": {"server": "https://%s"}}],
         "users": [{"name": "u", "user": {"token": "t"}}]}
        """
        .formatted(address());
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
