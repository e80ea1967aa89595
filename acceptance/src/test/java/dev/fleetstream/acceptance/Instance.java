package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** One copy of a service, with a data folder that outlives its processes. */
final class Instance {
  final String service;
  private final Path home;
  private final Map<String, String> environment;
  private final String port = Product.freePort();
  private volatile Daemon daemon;

  Instance(String service, Path home, Map<String, String> environment) {
    this.service = service;
    this.home = home;
    this.environment = new HashMap<>(environment);
    // A process that is killed leaves its unpacked native libraries behind.
    this.environment.put("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=\"" + home.resolve("tmp") + "\"");
  }

  Daemon daemon() {
    return daemon;
  }

  String url() {
    return "http://127.0.0.1:" + port;
  }

  /** Its name in the service's consumer group. */
  String id() throws IOException {
    return Files.readString(home.resolve("data/instance")).strip();
  }

  void launch() throws IOException {
    Scratch.delete(Files.createDirectories(home.resolve("tmp")));
    Files.createDirectories(home.resolve("tmp"));
    Map<String, String> now = new HashMap<>(environment);
    now.merge("JAVA_OPTS", " " + ClassArchive.options(), String::concat);
    daemon = Daemon.start(now, port, service, "--data-dir", home.resolve("data").toString());
  }

  /**
   * A service refuses to start without the hub or Kafka, and is then started again, as a Pod would
   * be.
   */
  void start() throws IOException {
    launch();
    Testbed.patiently()
        .alias(this + " starts")
        .until(
            () -> {
              if (!daemon.process.isAlive()) {
                assertThat(daemon.process.exitValue())
                    .as("the exit status of %s", this)
                    .isEqualTo(1);
                assertThat(daemon.output())
                    .as("the log of %s", this)
                    .doesNotContain("is ready at", "\tat ");
                launch();
              }
              return isReady();
            });
  }

  boolean isReady() throws InterruptedException {
    try {
      return daemon.get("/readyz").statusCode() == 200;
    } catch (IOException notListening) {
      return false;
    }
  }

  void stop() {
    daemon.stop();
    assertThat(daemon.process.exitValue()).as("the exit status of %s after SIGTERM", this).isZero();
  }

  void wipe() {
    Scratch.delete(home.resolve("data"));
  }

  /** Goes back to the data folder that it had the last time, and keeps this one for the next. */
  void swapFolderWithBackup() {
    Product.copy(home.resolve("data"), home.resolve("next-backup"));
    if (Files.exists(home.resolve("backup"))) {
      Product.copy(home.resolve("backup"), home.resolve("data"));
    }
    Product.copy(home.resolve("next-backup"), home.resolve("backup"));
  }

  @Override
  public String toString() {
    return home.getFileName() + (daemon == null ? "" : " (" + daemon.log.getFileName() + ")");
  }
}
