package dev.fleetstream.acceptance;

import dev.fleetstream.sandbox.binaries.Tools;
import dev.fleetstream.testkit.TestCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A release of the archive's Helm chart on a hub. */
record Chart(TestCluster hub, String release, String namespace) {
  static final String FOLDER = Product.SCRATCH.resolve("deploy/chart").toString();
  private static final Path HELM = Tools.helm(System.err::println);

  /** What {@code helm template} prints with these values. */
  String manifests(String values) {
    return run("template", values).succeeded().out();
  }

  /** Runs a command that takes the release, the chart and values. */
  Product.Run run(String command, String values) {
    return helm(command, release, FOLDER, "--values", Product.file(release + ".values", values));
  }

  Product.Run helm(String... arguments) {
    List<String> command = new ArrayList<>(List.of(HELM.toString(), "--namespace", namespace));
    command.addAll(List.of(arguments));
    ProcessBuilder helm = new ProcessBuilder(command);
    helm.environment().clear();
    helm.environment().put("HOME", Product.SCRATCH.resolve("helm").toString());
    helm.environment().put("KUBECONFIG", hub.kubeconfig().toString());
    return Product.run(helm);
  }
}
