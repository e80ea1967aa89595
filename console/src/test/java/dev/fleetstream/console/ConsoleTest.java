package dev.fleetstream.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Service;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ConsoleTest {
  private final PrometheusMeterRegistry meters =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Console console = Console.open("127.0.0.1", 0, meters);

  private static final class Steered implements Service {
    final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    volatile String reason = "joining";

    @Override
    public void start() {}

    @Override
    public Optional<String> notReady() {
      return Optional.ofNullable(reason);
    }

    @Override
    public CompletableFuture<Throwable> failure() {
      return failure;
    }

    @Override
    public void close() {}
  }

  @AfterEach
  void close() {
    console.close();
  }

  @Test
  void theProbesFollowAServiceThroughItsLife() throws Exception {
    assertThat(get("/healthz").status()).isEqualTo(200);
    assertThat(get("/readyz")).isEqualTo(new HttpReply(503, "Fleetstream is starting\n"));

    Steered service = new Steered();
    console.watch("applier", service);
    console.started();
    assertThat(get("/readyz")).isEqualTo(new HttpReply(503, "applier: joining\n"));

    service.reason = null;
    assertThat(get("/readyz")).isEqualTo(new HttpReply(200, "ok\n"));

    service.failure.complete(new FleetstreamException("fenced"));
    assertThat(get("/healthz")).isEqualTo(new HttpReply(503, "applier: fenced\n"));
    assertThat(get("/readyz").status()).isEqualTo(503);
  }

  @Test
  void metricsAreInPrometheusFormat() throws Exception {
    meters.counter("fleetstream.things").increment();

    assertThat(get("/metrics").body()).contains("fleetstream_things_total 1.0");
  }

  @Test
  void withoutTheTokenAProbeGivesItsStatusAndNoReason() throws Exception {
    console.watch("applier", new Steered());
    console.started();

    HttpReply answer = HttpReply.get(console, "/readyz", "");

    assertThat(answer.status()).isEqualTo(503);
    assertThat(answer.body()).contains("token").doesNotContain("joining");
    assertThat(HttpReply.get(console, "/healthz", "")).isEqualTo(new HttpReply(200, "ok\n"));
  }

  @Test
  void anotherServersTokenOpensNothing() throws Exception {
    console.serve(() -> Map.of("status", context -> context.result("the fleet")));
    try (Console other = Console.open("127.0.0.1", 0, meters)) {
      for (String path : List.of("/api/v1/status", "/metrics")) {
        assertThat(get(path).status()).isEqualTo(200);
        assertThat(HttpReply.get(console, path, other.token().orElseThrow()).status())
            .isEqualTo(401);
      }
    }
  }

  @Test
  void withAuthenticateThereIsNoTokenOfItsOwnAndTheMetricsAreOpen() throws Exception {
    try (Console guarded = Console.open("127.0.0.1", 0, /* authenticate= */ true, meters)) {
      assertThat(guarded.link()).isEqualTo(guarded.address());
      assertThat(HttpReply.get(guarded, "/metrics", "").status()).isEqualTo(200);
    }
  }

  @Test
  void aProcessWithoutHistoryHasNoReadApi() throws Exception {
    assertThat(get("/api/v1/status").status()).isEqualTo(503);

    console.started();

    assertThat(get("/api/v1/status").status()).isEqualTo(404);
    assertThat(get("/elsewhere").status()).isEqualTo(404);
  }

  @Test
  void aPortInUseIsNamed() {
    int port = console.address().getPort();

    assertThatThrownBy(() -> Console.open("127.0.0.1", port, meters))
        .isInstanceOf(FleetstreamException.class)
        .hasMessageContainingAll("port " + port, "in use", "--port");
  }

  private HttpReply get(String path) throws Exception {
    return HttpReply.get(console, path);
  }
}
