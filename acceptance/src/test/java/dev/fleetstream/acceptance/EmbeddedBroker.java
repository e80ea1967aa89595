package dev.fleetstream.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import dev.fleetstream.testkit.Scratch;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The broker of "up", in a process of its own. It ends with this JVM. */
final class EmbeddedBroker implements Brokers {
  private final Path folder;
  private final String port = Product.freePort();
  private Process process;

  EmbeddedBroker(Path folder) {
    this.folder = folder;
  }

  @Override
  public String address() {
    return "127.0.0.1:" + port;
  }

  @Override
  public void start() throws IOException {
    Path log = folder.resolveSibling("kafka.log");
    ProcessBuilder builder =
        new ProcessBuilder(
                Product.JAVA,
                "-Xmx512m",
                "-Djava.io.tmpdir=" + folder.getParent(),
                "-cp",
                // The archive of classes fits only a path that starts as the product's does.
                Product.JAR + File.pathSeparator + System.getProperty("java.class.path"),
                EmbeddedBroker.class.getName(),
                folder.toString(),
                port)
            .directory(Product.SCRATCH.toFile())
            .redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()));
    builder
        .command()
        .addAll(1, List.of((Product.QUICK_START + " " + ClassArchive.options()).split(" ")));
    process = builder.start();
    assertThat(process.inputReader(UTF_8).lines().anyMatch(address()::equals))
        .as("the broker has started; see %s", log)
        .isTrue();
  }

  @Override
  public void kill() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
  }

  @Override
  public void kill(int pick) {
    kill();
  }

  @Override
  public void loseData() {
    Scratch.delete(folder);
  }

  public static void main(String[] args) throws IOException {
    System.out.println(
        EmbeddedKafka.start(Path.of(args[0]), Integer.parseInt(args[1])).bootstrapServers());
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }
}
