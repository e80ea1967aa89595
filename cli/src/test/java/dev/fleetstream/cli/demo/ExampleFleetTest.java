package dev.fleetstream.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ExampleFleetTest {
  private static final Path FOLDER = Path.of("..", "examples", "fleet");

  @Test
  void theDemoInstallsEveryExample() {
    assertThat(FOLDER.toFile().list()).containsExactlyInAnyOrderElementsOf(ExampleFleet.FILES);
  }

  @Test
  void kubectlAcceptsTheExamples() {
    TestCluster hub = TestClusters.shared("hub", "east").cluster("hub");
    BlockingClient.hub(new ApiClient(Kubeconfig.own(hub.kubeconfig(), null))).prepareAsHub();

    assertThat(hub.kubectl("apply", "--dry-run=server", "-f", FOLDER.toString()))
        .contains("fleetplugin.fleetstream.dev/gateway created");
  }
}
