package dev.fleetstream.sandbox.host;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Ports on the one address that the sandbox binds. */
public final class Loopback {
  public static final String HOST = "127.0.0.1";

  // Below the ephemeral range, where any outgoing connection could take a port before its server
  // binds it, or while that server is stopped.
  private static final int FIRST_PORT = 20_000;
  private static final int LAST_PORT = 32_000;
  private static final int ATTEMPTS = 200;
  private static final Set<Integer> handedOut = ConcurrentHashMap.newKeySet();

  private Loopback() {}

  public static int freePort() {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      int port = ThreadLocalRandom.current().nextInt(FIRST_PORT, LAST_PORT);
      if (handedOut.add(port) && isFree(port)) {
        return port;
      }
    }
    throw new SandboxException(
        "found no free port on %s between %d and %d. Check that this process may listen there."
            .formatted(HOST, FIRST_PORT, LAST_PORT));
  }

  @SuppressWarnings("AddressSelection")
  public // A literal, and the JVM's own loopback may be ::1.
  static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket()) {
      socket.setReuseAddress(true);
      socket.bind(new InetSocketAddress(HOST, port));
      return true;
    } catch (IOException taken) {
      return false;
    }
  }

  public static String address(int port) {
    return HOST + ":" + port;
  }
}
