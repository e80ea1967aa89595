package dev.fleetstream.cli.run;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;

/** Stands in front of a broker, which has to advertise it, and edits the broker's answers. */
final class RewritingProxy implements AutoCloseable {
  private static final Set<ApiKeys> EDITABLE =
      Set.of(ApiKeys.DESCRIBE_CONFIGS, ApiKeys.DESCRIBE_TOPIC_PARTITIONS, ApiKeys.FETCH);

  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  volatile BiConsumer<ApiMessage, ApiMessage> edit = (request, answer) -> {};

  RewritingProxy() throws IOException {}

  String address() {
    return "127.0.0.1:" + server.getLocalPort();
  }

  void forwardTo(int port) {
    inBackground(
        () -> {
          while (true) {
            Socket client = server.accept();
            inBackground(() -> serve(client, port));
          }
        });
  }

  private Void serve(Socket client, int port) throws IOException {
    try (client;
        Socket broker = new Socket(InetAddress.getLoopbackAddress(), port)) {
      client.setTcpNoDelay(true);
      broker.setTcpNoDelay(true);
      while (true) {
        ByteBuffer request = read(client);
        write(broker, request.duplicate());
        write(client, edited(request, read(broker)));
      }
    }
  }

  private ByteBuffer edited(ByteBuffer asked, ByteBuffer answer) {
    RequestHeader request = RequestHeader.parse(asked);
    if (!EDITABLE.contains(request.apiKey())) {
      return answer;
    }
    ApiMessage body = AbstractResponse.parseResponse(answer, request).data();
    edit.accept(
        AbstractRequest.parseRequest(
                request.apiKey(), request.apiVersion(), new ByteBufferAccessor(asked))
            .request
            .data(),
        body);
    ResponseHeader header = request.toResponseHeader();
    return RequestUtils.serialize(
        header.data(), header.headerVersion(), body, request.apiVersion());
  }

  private static ByteBuffer read(Socket socket) throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    return ByteBuffer.wrap(in.readNBytes(in.readInt()));
  }

  private static void write(Socket socket, ByteBuffer frame) throws IOException {
    int size = frame.remaining();
    socket
        .getOutputStream()
        .write(ByteBuffer.allocate(Integer.BYTES + size).putInt(size).put(frame).array());
  }

  /** Each task ends with an exception when its socket closes. */
  private void inBackground(Callable<Void> task) {
    var unused = threads.submit(task);
  }

  @Override
  public void close() throws IOException {
    server.close();
    threads.shutdownNow();
  }
}
