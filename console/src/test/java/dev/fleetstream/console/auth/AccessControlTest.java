package dev.fleetstream.console.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.console.Console;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AccessControlTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"localhost:8420", "LOCALHOST", "127.0.0.1:1", "[::1]:8420", "fleet.localhost"})
  void onLoopbackThisMachinesNamesAreAnswered(String host) throws Exception {
    AccessControl access = new AccessControl("127.0.0.1", false);

    assertThatCode(() -> access.checkHost(host)).doesNotThrowAnyException();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "example.com",
        "localhost.example.com:8420",
        "127.0.0.1.example.com",
        "notlocalhost"
      })
  void anotherNameIsRefusedOnEveryRoute(String host) throws Exception {
    try (Console console =
        Console.open("127.0.0.1", 0, new PrometheusMeterRegistry(PrometheusConfig.DEFAULT))) {
      for (String path :
          List.of("/", "/main.js", "/metrics", "/api/v1/status", "/registry/subjects")) {
        try (Socket socket =
            new Socket(InetAddress.getLoopbackAddress(), console.address().getPort())) {
          socket
              .getOutputStream()
              .write(
                  "GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n"
                      .formatted(path, host)
                      .getBytes(UTF_8));
          assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
              .startsWith("HTTP/1.1 403")
              .contains("--authenticate", "default-src 'none'");
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0", "::", "192.0.2.7"})
  void offLoopbackNobodyIsLetInUnchecked(String address) throws Exception {
    AccessControl access = new AccessControl(address, false);

    access.checkHost("fleet.example.com");

    assertThatThrownBy(() -> access.checkReader("Bearer x"))
        .hasMessageContaining("no token can be checked");
  }
}
