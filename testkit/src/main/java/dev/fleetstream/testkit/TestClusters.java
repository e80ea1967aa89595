package dev.fleetstream.testkit;

import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** This JVM's clusters. Tests that name the same cluster see the same objects. */
public final class TestClusters {
  private static @Nullable TestClusters shared;

  private final ControlPlanes planes;
  private final Map<String, TestCluster> clusters = new ConcurrentHashMap<>();

  private TestClusters(ControlPlanes planes) {
    this.planes = planes;
  }

  /** Starts those of the named clusters that no earlier call has started. */
  public static synchronized TestClusters shared(String... names) {
    if (shared == null) {
      KubeBinaries binaries = KubeBinaries.locate(System.err::println);
      shared =
          new TestClusters(
              Scratch.untilExit(
                  "clusters", dir -> ControlPlanes.start(binaries, dir, List.of(names))));
    } else {
      shared.planes.add(List.of(names));
    }
    return shared;
  }

  public TestCluster cluster(String name) {
    return clusters.computeIfAbsent(name, it -> TestCluster.of(planes, it));
  }

  /** A context for each cluster. Which one is current depends on the test that ran first. */
  public Path kubeconfig() {
    return planes.kubeconfig();
  }

  public ControlPlanes controlPlanes() {
    return planes;
  }
}
