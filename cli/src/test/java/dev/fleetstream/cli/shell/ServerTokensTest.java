package dev.fleetstream.cli.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerTokensTest {
  @TempDir Path dir;

  @Test
  void eachTokenIsForItsOwnAddressAndPortAndEndsWithItsServer() throws IOException {
    try (ServerTokens one = new ServerTokens(dir);
        ServerTokens two = new ServerTokens(dir)) {
      one.publish(URI.create("http://127.0.0.1:8420"), "one");
      two.publish(URI.create("http://[::1]:80"), "two");

      assertThat(find("http://127.0.0.1:8420")).hasValue("one");
      assertThat(find("http://[0:0:0:0:0:0:0:1]")).hasValue("two");
      assertThat(find("http://[::1]:8420")).isEmpty();
      assertThat(find("http://127.0.0.2:8420")).isEmpty();
      assertThat(find("http://127.0.0.1:8421")).isEmpty();
    }
    assertThat(dir).isEmptyDirectory();
  }

  @Test
  void theTokenOfAServerThatWasKilledIsSentToNobody() throws IOException {
    Files.writeString(dir.resolve("127.0.0.1-8420"), "left behind");

    assertThat(find("http://127.0.0.1:8420")).isEmpty();

    try (ServerTokens next = new ServerTokens(dir)) {
      next.publish(URI.create("http://127.0.0.1:8420"), "new");
      assertThat(find("http://127.0.0.1:8420")).hasValue("new");
    }
  }

  private Optional<String> find(String server) {
    return new ServerTokens(dir).find(URI.create(server));
  }
}
