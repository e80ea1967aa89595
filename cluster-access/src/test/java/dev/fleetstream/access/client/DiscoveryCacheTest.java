package dev.fleetstream.access.client;

import static dev.fleetstream.access.api.Futures.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.ScriptedServer;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/** A real server packs only answers over 128 KB, and cannot turn aggregated discovery off. */
class DiscoveryCacheTest {
  @Test
  void aPackedAnswerIsReadAndKeptForAsLongAsItsEtagHolds() throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream text = new GZIPOutputStream(packed)) {
      text.write(
          """
          {"kind": "APIGroupDiscoveryList",
           "items": [{"metadata": {"name": "a"}, "versions": [{"version": "v1"}]}]}
          """
              .getBytes(UTF_8));
    }
    List<String> asked = new CopyOnWriteArrayList<>();
    try (ScriptedServer server =
        new ScriptedServer(
            request -> {
              String etag = request.getHeader("if-none-match");
              asked.add(request.getHeader("accept-encoding") + " " + etag);
              request.response().putHeader("etag", "one").putHeader("content-encoding", "gzip");
              if (etag == null) {
                request.response().end(Buffer.buffer(packed.toByteArray()));
              } else {
                request.response().setStatusCode(304).end();
              }
            })) {
      ApiClient client = server.client();

      assertThat(await(client.discovery()).otherApis()).containsExactly("a/v1");
      assertThat(await(client.discovery()).otherApis()).containsExactly("a/v1");

      assertThat(asked).containsExactly("gzip null", "gzip null", "gzip one", "gzip one");
    }
  }

  @Test
  void aServerWithoutAggregatedDiscoveryIsToldWhatItLacks() {
    try (ScriptedServer server =
        new ScriptedServer(request -> request.response().end("{\"kind\": \"APIGroupList\"}"))) {
      assertThatThrownBy(() -> await(server.client().discovery()))
          .hasMessageContainingAll("1.30", "Accept");
    }
  }
}
