package dev.fleetstream.applier;

import static dev.fleetstream.applier.Fleet.creationOn;
import static dev.fleetstream.applier.Fleet.fresh;
import static dev.fleetstream.applier.Fleet.json;
import static dev.fleetstream.applier.Fleet.objectOf;
import static dev.fleetstream.applier.Fleet.update;
import static dev.fleetstream.applier.Fleet.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.KubeApi;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A real API server behind a proxy that, like Calico's, refuses a resourceVersion on a create. */
class CalicoTest {
  private static final String REFUSAL =
      "error with field Metadata.ResourceVersion = '1' (field must not be set for a Create request)";

  @AutoClose private static final Fleet fleet = new Fleet();
  private static HttpServer proxy;
  private static volatile Runnable beforePost = () -> {};
  private static volatile Runnable afterPost = () -> {};

  private final ObjectNode manifest =
      fresh(
          "ConfigMap",
          "{'metadata':{'labels':{'%s':'true'},'annotations':{'%s':'h'}},'data':{'a':'1','b':'2'}}"
              .formatted(WellKnownKeys.MANAGED, WellKnownKeys.HASH));

  @BeforeAll
  @SuppressWarnings("AddressSelection") // A literal.
  static void startProxy() throws IOException {
    proxy = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    proxy.createContext("/", CalicoTest::handle);
    proxy.start();
    fleet.register(
        "calico",
        json(
            "{'apiVersion':'v1','kind':'Config','current-context':'c','contexts':[{'name':'c','context':{'cluster':'c','user':'u'}}],'users':[{'name':'u','user':{'token':'none'}}],'clusters':[{'name':'c','cluster':{'server':'http://127.0.0.1:%d'}}]}"
                .formatted(proxy.getAddress().getPort())));
  }

  @AfterAll
  static void stopProxy() {
    proxy.stop(0);
  }

  @AfterEach
  void interfereNoMore() {
    beforePost = () -> {};
    afterPost = () -> {};
  }

  @Test
  void createdObjectIsOursAsAfterAnApplyAndALateCreateChangesNothing() {
    Command create = creationOn("calico", manifest);
    JsonNode created = objectOf(fleet.run(create, Result.Created));
    ObjectNode next = with(manifest, "new");
    next.withObjectProperty("data").remove("b");
    fleet.run(update(created, next), Result.Configured);

    fleet.run(create, Result.Superseded);

    assertThat(fleet.live(manifest).orElseThrow().path("data")).isEqualTo(next.path("data"));
  }

  @Test
  void objectThatAppearsAfterTheRefusalIsNotOverwritten() {
    beforePost = () -> fleet.someoneApplies(with(manifest, "theirs"));

    JsonNode found = objectOf(fleet.run(creationOn("calico", manifest), Result.Superseded));

    assertThat(Json.text(found, "/data/a")).isEqualTo("theirs");
    assertThat(Ownership.isOurs(found)).isFalse();
  }

  @Test
  void writeBetweenTheTwoRequestsDoesNotKeepTheObjectFromBecomingOurs() {
    afterPost = () -> fleet.someonePatches(manifest, "[{'op':'add','path':'/data/c','value':'3'}]");

    JsonNode created = objectOf(fleet.run(creationOn("calico", manifest), Result.Created));

    assertThat(Ownership.isOurs(created)).isTrue();
    assertThat(Json.text(created, "/data/c")).isEqualTo("3");
  }

  private static void handle(HttpExchange exchange) throws IOException {
    JsonNode answer;
    try {
      answer = forward(exchange, new String(exchange.getRequestBody().readAllBytes(), UTF_8));
    } catch (IOException refused) {
      answer = Json.parse(refused.getMessage().substring(refused.getMessage().indexOf('{')));
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
    try (exchange) {
      byte[] bytes = Json.write(answer).getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", KubeApi.JSON);
      exchange.sendResponseHeaders(answer.path("code").asInt(200), bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private static JsonNode forward(HttpExchange exchange, String body)
      throws IOException, InterruptedException {
    KubeApi server = fleet.cluster.api();
    String type =
        Objects.toString(exchange.getRequestHeaders().getFirst("Content-Type"), KubeApi.JSON);
    if (type.startsWith(KubeApi.APPLY)
        && Json.parse(body).path("metadata").has("resourceVersion")
        && server.get(exchange.getRequestURI().getPath()).isEmpty()) {
      return status(500, REFUSAL);
    }
    boolean post = exchange.getRequestMethod().equals("POST");
    if (post) {
      beforePost.run();
    }
    JsonNode answer =
        server
            .send(exchange.getRequestMethod(), exchange.getRequestURI().toString(), type, body)
            .orElse(status(404, "not found"));
    if (post) {
      afterPost.run();
    }
    return answer;
  }

  private static JsonNode status(int code, String message) {
    return Json.object().put("kind", "Status").put("code", code).put("message", message);
  }
}
