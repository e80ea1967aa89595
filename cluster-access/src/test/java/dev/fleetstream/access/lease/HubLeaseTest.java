package dev.fleetstream.access.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.testkit.LossyProxy;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HubLeaseTest {
  private static final TestCluster HUB = TestClusters.shared("hub").cluster("hub");
  private static final Duration DURATION = Duration.ofSeconds(2);
  private static final URI MEMBER = URI.create("https://member.invalid");

  @AutoClose private final LossyProxy proxy = new LossyProxy(HUB);
  private final ApiClient direct = new ApiClient(Kubeconfig.own(HUB.kubeconfig(), null));
  private final ApiClient proxied =
      new ApiClient(Kubeconfig.untrusted("it", proxy.kubeconfigText(), Set.of()));
  private final List<HubLease> leases = new ArrayList<>();

  @AfterEach
  void free() {
    leases.forEach(HubLease::close);
    HUB.kubectl("delete", "--namespace=fleetstream", "lease/fleetstream", "--ignore-not-found");
  }

  @Test
  void anInstallationHoldsTheLeaseUntilItsLastProcessHasStopped() {
    HubLease first = acquire(direct, shared("a", "1"));
    HubLease second = acquire(direct, shared("a", "2"));
    first.close();

    assertThatThrownBy(() -> acquire(direct, shared("b", "3")))
        .hasMessageContaining("another Fleetstream installation manages")
        .hasMessageContaining("the place of a");
    assertThatThrownBy(() -> Futures.await(first.admit(MEMBER))).hasMessageContaining("given up");
    second.close();

    assertThat(lease().holder()).isEmpty();
    assertThat(lease().processes()).isEmpty();
    acquire(direct, shared("b", "3"));
  }

  @Test
  void aHolderThatIsCutOffHealsMembersUntilItFindsTheLeaseTaken() throws Exception {
    HubLease cutOff = acquire(proxied, shared("a", "1"));
    proxy.refuse(true);
    long start = System.nanoTime();

    acquire(direct, shared("b", "2"));

    assertThat(System.nanoTime() - start).isGreaterThan(DURATION.toNanos());
    assertThat(cutOff.admit(MEMBER)).succeedsWithin(DURATION);
    assertThatThrownBy(() -> Futures.await(cutOff.admit(proxied.server())))
        .hasMessageContaining("cannot reach the hub");
    assertThat(cutOff.failure()).isNotDone();

    proxy.refuse(false);

    assertThat(failureOf(cutOff)).hasMessageContaining("taken over").hasMessageContaining("of b");
    assertThatThrownBy(() -> Futures.await(cutOff.admit(MEMBER))).hasMessageContaining("given up");
  }

  @Test
  void aRestartReplacesAnExclusiveHolderAtOnceAndSoDoesAClone() throws Exception {
    HubLease original = acquire(direct, new LeaseHolder("a", "here", "1", true));

    acquire(direct, new LeaseHolder("a", "a cloned machine", "2", true));

    assertThat(failureOf(original)).hasMessageContaining("a cloned machine");
  }

  @Test
  void aLeaseThatIsDeletedOrRestoredToAnEarlierHolderIsTakenBack() {
    HubLease held = acquire(direct, shared("a", "1"));
    Futures.await(direct.delete(HubLease.PATH, null, ApiClient.Propagation.Background));
    await().ignoreExceptions().until(() -> lease().holder().equals("a"));

    HUB.kubectl(
        "patch",
        "--namespace=fleetstream",
        "lease/fleetstream",
        "--type=merge",
        "--patch={\"spec\": {\"holderIdentity\": \"long-gone\", \"leaseTransitions\": 0}}");

    await().until(() -> lease().holder().equals("a"));
    assertThat(held.admit(direct.server())).succeedsWithin(DURATION);
  }

  @Test
  void aProcessThatDiedIsForgottenSoThatACleanStopFreesTheLeaseAgain() {
    LeaseHolder alive = shared("a", "alive");
    LeaseRecord lease = LeaseRecord.ABSENT.heldBy(shared("a", "dead"), false).heldBy(alive, false);
    assertThat(lease.leftBy(alive).holder()).isEqualTo("a");

    for (int renewal = 0; renewal < 100; renewal++) {
      lease = lease.heldBy(alive, true);
    }

    assertThat(lease.leftBy(alive).holder()).isEmpty();
  }

  private HubLease acquire(ApiClient hub, LeaseHolder self) {
    HubLease lease = new HubLease(hub, DURATION);
    leases.add(lease);
    lease.start();
    lease.acquire(self);
    return lease;
  }

  private LeaseRecord lease() {
    return LeaseRecord.of(Futures.await(direct.get(HubLease.PATH)));
  }

  private static Throwable failureOf(HubLease lease) throws Exception {
    return lease.failure().toCompletableFuture().get(20, TimeUnit.SECONDS);
  }

  private static LeaseHolder shared(String installation, String process) {
    return new LeaseHolder(installation, "the place of " + installation, process, false);
  }
}
