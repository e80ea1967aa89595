package dev.fleetstream.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.cli.Run;
import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpTest {
  @TempDir Path dir;

  @Test
  void aPortInUseIsFoundBeforeAnythingElse() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Run.of("up", "--port=" + taken.getLocalPort(), "--kubeconfig=none", "--data-dir=" + dir)
          .fails(1, "port " + taken.getLocalPort(), "in use");
    }
    assertThat(dir).isEmptyDirectory();
  }

  @Test
  void aFolderThatWasMadeForAnotherHubIsRefused() throws IOException {
    try (DataFolder data = DataFolder.lock(dir)) {
      data.bindToHub("another-uid");
    }
    Path hub = TestClusters.shared("hub", "east").cluster("hub").kubeconfig();

    Run.of("up", "--port=0", "--kubeconfig=" + hub, "--data-dir=" + dir)
        .fails(1, "was made for another hub", "another-uid");
  }

  @Test
  void aFolderFollowsItsKeyToARestoredHub() throws IOException {
    try (DataFolder data = DataFolder.lock(dir)) {
      data.bindToHub("old");
      data.rememberKey("key");

      data.rebindIfSameKey("another key", "stranger");
      assertThat(DataFolder.belongsTo(dir, "old")).isTrue();
      data.rebindIfSameKey("key", "new");
      assertThat(DataFolder.belongsTo(dir, "new")).isTrue();
    }
  }

  @Test
  void anInstanceKeepsItsIdAndSharesItWithNoOther() throws IOException {
    String first = instanceIn("a");

    assertThat(instanceIn("a")).isEqualTo(first);
    assertThat(instanceIn("b")).isNotEqualTo(first);
  }

  private String instanceIn(String folder) throws IOException {
    try (DataFolder data = DataFolder.lock(dir.resolve(folder))) {
      return data.instance();
    }
  }
}
