package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Stands before a test cluster on loopback, and loses connections as a NAT does: in silence. */
public final class LossyProxy implements AutoCloseable {
  private static final Pattern SERVER = Pattern.compile("https://127\\.0\\.0\\.1:(\\d+)");

  private final String kubeconfig;
  private final int target;
  private final ServerSocket listener;
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final AtomicInteger drops = new AtomicInteger();
  private volatile boolean refusing;
  private volatile boolean tunnels;

  public LossyProxy(TestCluster cluster) {
    Matcher server = SERVER.matcher(cluster.kubeconfigText());
    if (!server.find()) {
      throw new IllegalArgumentException(cluster.name() + " is not on loopback");
    }
    target = Integer.parseInt(server.group(1));
    try {
      listener = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    kubeconfig = server.replaceAll("https://127.0.0.1:" + listener.getLocalPort());
    inBackground(this::accept);
  }

  /** The cluster's, with the proxy's address. */
  public String kubeconfigText() {
    return kubeconfig;
  }

  /** How many it has passed on so far. */
  public int connections() {
    return sockets.size() / 2;
  }

  /** From now on it is an HTTP proxy, whose every tunnel leads to the cluster. Returns its URL. */
  public String expectConnect() {
    tunnels = true;
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  /** Open connections carry nothing more, not even their end. New ones work. */
  public void dropConnections() {
    drops.incrementAndGet();
  }

  /** While it refuses, it closes each connection, open or new. */
  public void refuse(boolean refuse) {
    refusing = refuse;
    if (refuse) {
      sockets.forEach(LossyProxy::shut);
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    refuse(true);
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        Socket client = listener.accept();
        inBackground(() -> connect(client));
      } catch (IOException closed) {
        return;
      }
    }
  }

  private void connect(Socket client) {
    int dropsBefore = drops.get();
    try {
      if (tunnels) {
        // A client sends nothing more until it has the answer, so no byte of TLS is read here.
        new BufferedReader(new InputStreamReader(client.getInputStream(), US_ASCII))
            .lines()
            .takeWhile(line -> !line.isEmpty())
            .forEach(header -> {});
        client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(US_ASCII));
      }
      Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
      sockets.addAll(List.of(client, server));
      if (refusing) {
        shut(client);
      }
      inBackground(() -> relay(server, client, dropsBefore));
      relay(client, server, dropsBefore);
    } catch (IOException serverIsDown) {
      shut(client);
    }
  }

  private void relay(Socket from, Socket to, int dropsBefore) {
    byte[] buffer = new byte[16_384];
    try {
      to.setTcpNoDelay(true);
      for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
        if (drops.get() == dropsBefore) {
          to.getOutputStream().write(buffer, 0, count);
        }
      }
    } catch (IOException broken) {
      shut(from);
    }
    if (drops.get() == dropsBefore) {
      shut(to);
    }
  }

  private static void shut(Socket socket) {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "lossy-proxy");
    thread.setDaemon(true);
    thread.start();
  }
}
