package dev.fleetstream.acceptance;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

@Order(1)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@OwnServers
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
  void theGuidesWorkAsWrittenAndAStoppedDemoLeavesNoProcessBehind() throws IOException {
    ServerFeatures.assumeMutatingPolicies();
    Daemon demo = Daemon.start(Map.of(), Product.freePort(), "demo", "--dir", FOLDER);
    // The first demo has run nearly every part of the product, and this one leaves a core free.
    ClassArchive.make();
    await()
        .atMost(Duration.ofMinutes(4))
        .until(() -> demo.output().contains("Ctrl-C") || !demo.process.isAlive());
    List<ProcessHandle> children = demo.process.descendants().toList();
    assertThat(children).as(demo.output()).hasSizeGreaterThanOrEqualTo(4);

    assertThat(demo.output()).contains("export KUBECONFIG=");

    followTheGuide(demo);
    demo.stop();

    assertThat(children).noneMatch(ProcessHandle::isAlive);
  }

  private static void followTheGuide(Daemon demo) throws IOException {
    String settings =
        demo.output()
            .lines()
            .map(String::strip)
            .filter(line -> line.matches("(export|alias) .*"))
            .collect(joining("\n"));
    ProcessBuilder shell = Product.command(Map.of());
    shell
        .environment()
        .merge(
            "PATH",
            Path.of(shell.command().get(0)).getParent().toString(),
            (path, bin) -> bin + ":" + path);
    // The working folder stays, as the archived classes are found from there.
    String guide =
        String.join("", Manual.blocks("getting-started.md", "sh"))
            + String.join("", Manual.blocks("guide.md", "sh")).replace(" -f ", " -f examples/");

    Product.Run run =
        Product.run(shell.command("sh", "-e", Product.file("guide.sh", settings + "\n" + guide)))
            .succeeded();

    assertThat(run.out())
        .contains("do not satisfy env=prod", "cost-center=42", "team.example.com/owner=payments")
        .containsPattern("west +inventory");
  }
}
