package dev.fleetstream.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A second JVM that runs part of the sandbox, for tests to compete with or to kill. */
public final class OtherJvm implements AutoCloseable {
  private final Process process;

  public OtherJvm(String part, Path dir) throws IOException {
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                OtherJvm.class.getName(),
                part,
                dir.toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
  }

  /** Returns the broker's address or the kubeconfig's path. */
  public String awaitStarted() throws IOException {
    String line = process.inputReader(UTF_8).readLine();
    assertThat(line).as("the other JVM's first line").isNotNull();
    return line;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  public static void main(String[] args) throws IOException {
    Path dir = Path.of(args[1]);
    System.out.println(
        args[0].equals("kafka")
            ? EmbeddedKafka.start(dir).bootstrapServers()
            : ControlPlanes.start(KubeBinaries.locate(line -> {}), dir, List.of("hub"))
                .kubeconfig());
    System.in.readAllBytes();
    System.exit(0);
  }
}
