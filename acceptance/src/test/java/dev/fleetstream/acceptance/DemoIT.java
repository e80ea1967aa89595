package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

@Order(1)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DemoIT {
  /** The second demo to run finds the first one's clusters there. */
  private static final String FOLDER = Product.SCRATCH.resolve("demo").toString();

  @Test
  @Order(1)
  void theDemoShowsAnEditHealedAndEndsByItself() {
    Product.Run demo =
        Product.run(Map.of(), "demo", "--exit", "--dir", FOLDER, "--port", Product.freePort())
            .succeeded();

    assertThat(demo.out() + demo.err())
        .contains("Healthy", "Healed after", "Configured", "RolledBack", "Complete")
        .doesNotContain("\tat ");
  }

  @Test
  @Order(2)
  void aStoppedDemoLeavesNoProcessBehind() throws IOException {
    Daemon demo = Daemon.start(Map.of(), Product.freePort(), "demo", "--dir", FOLDER);
    // The first demo has run nearly every part of the product, and this one leaves a core free.
    ClassArchive.make();
    await()
        .atMost(Duration.ofMinutes(4))
        .until(() -> demo.output().contains("Ctrl-C") || !demo.process.isAlive());
    List<ProcessHandle> children = demo.process.descendants().toList();
    assertThat(children).as(demo.output()).hasSizeGreaterThanOrEqualTo(4);

    assertThat(demo.output()).contains("export KUBECONFIG=");

    demo.stop();

    assertThat(children).noneMatch(ProcessHandle::isAlive);
  }
}
