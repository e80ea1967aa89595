package dev.fleetstream.access.secrets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class KeySecretTest {
  private final TestCluster hub = TestClusters.shared("hub").cluster("hub");
  private final ApiClient client = new ApiClient(Kubeconfig.own(hub.kubeconfig(), null));
  private final KeySecret keys = new KeySecret(client);

  @BeforeEach
  @AfterEach
  void deleteTheKey() {
    hub.kubectl("delete", "secret", "-n=fleetstream", "--ignore-not-found", KeySecret.NAME);
  }

  @Test
  void aRotationKeepsTheTokensInUseAndTheDigestsAndChangesAllOthers() {
    Sealing first = Sealing.loadOrCreate(client);
    String kept = seal(first, "kept");
    String dropped = seal(first, "dropped");
    ObjectNode masked = first.mask(secret("any"));

    keys.rotate(keys.require(), List.of(kept));
    String second = seal(Sealing.load(client), "dropped");
    keys.rotate(keys.require(), List.of(kept, second));

    Sealing third = Sealing.load(client);
    assertThat(seal(third, "kept")).isEqualTo(kept);
    assertThat(seal(third, "dropped")).isEqualTo(second).isNotEqualTo(dropped);
    assertThat(seal(third, "new")).isNotEqualTo(seal(first, "new"));
    assertThat(third.mask(secret("any"))).isEqualTo(masked);
    assertThat(third.fingerprint()).isEqualTo(first.fingerprint());
    assertThat(third.open(secret(dropped)).clearValues()).contains("dropped");
    assertThat(first.open(secret(seal(third, "new"))).clearValues()).contains("new");
  }

  @Test
  void aValueThatWasSealedDuringARotationIsLeftToItsKey() {
    Sealing service = Sealing.loadOrCreate(client);
    keys.rotate(keys.require(), List.of());
    String late = seal(service, "late");

    keys.leave(List.of(late));

    Futures.await(service.reload());
    assertThat(seal(service, "late")).isEqualTo(late);
  }

  @Test
  void aRotationThatIsCutOffLosesNoKey() {
    String token = seal(Sealing.loadOrCreate(client), "value");
    ObjectNode next = keys.require();
    next.putObject("metadata")
        .put("namespace", "fleetstream")
        .put("name", KeySecret.NAME + "-next");
    hub.apply(Json.write(next));
    deleteTheKey();

    assertThat(seal(Sealing.loadOrCreate(client), "value")).isEqualTo(token);
    keys.rotate(keys.require(), List.of(token));

    assertThat(seal(Sealing.load(client), "value")).isEqualTo(token);
    assertThat(hub.get("secret", "fleetstream", KeySecret.NAME + "-next")).isEmpty();
  }

  @Test
  void ofTwoRotationsThatStartTogetherTheSecondIsRefused() {
    Sealing.loadOrCreate(client);
    ObjectNode seenByBoth = keys.require();
    keys.rotate(seenByBoth, List.of());
    String token = seal(Sealing.load(client), "value");

    assertThatThrownBy(() -> keys.rotate(seenByBoth, List.of()))
        .hasMessageContaining("changed meanwhile");

    assertThat(seal(Sealing.load(client), "value")).isEqualTo(token);
  }

  @Test
  void aServiceOutlastsAMissingKeyAndStopsForAnother() {
    Sealing service = Sealing.loadOrCreate(client);
    String token = seal(service, "value");
    deleteTheKey();

    Futures.await(service.reload());
    assertThat(service.open(secret(token)).clearValues()).contains("value");
    assertThat(service.replaced().toCompletableFuture()).isNotDone();
    assertThatThrownBy(() -> Sealing.load(client)).hasMessageContaining("key reset");

    keys.giveUpLostKey();
    Futures.await(service.reload());
    assertThat(service.replaced().toCompletableFuture()).isDone();
  }

  private static String seal(Sealing sealing, String value) {
    return Json.text(sealing.seal(secret(value), false), "/stringData/k");
  }

  private static ObjectNode secret(String value) {
    return Json.object()
        .put("apiVersion", "v1")
        .put("kind", "Secret")
        .set("stringData", Json.object().put("k", value));
  }
}
