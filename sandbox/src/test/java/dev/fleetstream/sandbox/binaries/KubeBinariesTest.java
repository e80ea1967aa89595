package dev.fleetstream.sandbox.binaries;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.sandbox.host.Loopback;
import dev.fleetstream.sandbox.host.SandboxException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KubeBinariesTest {
  private static final String[] ENVTEST = {
    "controller-tools/envtest/etcd",
    "controller-tools/envtest/kube-apiserver",
    "controller-tools/envtest/kubectl"
  };

  private static final String FILL_PREFIX =
      """
      PATH=/usr/bin:/bin
      echo "$@" >>"$0.calls"
      while [ "$1" != --prefix ]; do shift; done
      mkdir -p "$2/bin"
      for name in etcd kube-apiserver kubectl; do echo conda >"$2/bin/$name"; chmod +x "$2/bin/$name"; done
      """;

  @TempDir Path dir;
  private final Map<String, String> environment = new HashMap<>();
  private final List<String> progress = new CopyOnWriteArrayList<>();
  private final AtomicInteger downloads = new AtomicInteger();
  private HttpServer server;
  private EnvtestRelease release;

  @BeforeEach
  void emptyMachine() throws IOException {
    environment.put("XDG_CACHE_HOME", dir.resolve("my cache").toString());
    environment.put("PATH", dir.toString());
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.start();
    release =
        new EnvtestRelease(
            URI.create(
                "http://" + Loopback.address(server.getAddress().getPort()) + "/envtest.tar.gz"),
            "0");
  }

  @AfterEach
  void stopServer() {
    server.stop(0);
  }

  @Test
  void assetsVariableComesFirst() throws Exception {
    for (String name : List.of("etcd", "kube-apiserver", "kubectl", "micromamba")) {
      script(name, "exit 1");
    }
    environment.put("KUBEBUILDER_ASSETS", dir.toString());

    assertThat(locate().folder()).isEqualTo(dir);
    assertThat(progress).isEmpty();
  }

  @Test
  void incompleteAssetsFolderIsReportedWithWhatItLacks() throws Exception {
    script("etcd", "exit 1");
    environment.put("KUBEBUILDER_ASSETS", dir.toString());

    assertThatThrownBy(this::locate)
        .hasMessageContainingAll("KUBEBUILDER_ASSETS", "no executable kube-apiserver, kubectl");
  }

  @Test
  void condaInstallsOnceForCallersThatArriveTogether() throws Exception {
    script("mamba", FILL_PREFIX + "sleep 1");

    CompletableFuture<KubeBinaries> other = CompletableFuture.supplyAsync(this::locate);
    KubeBinaries binaries = locate();

    assertThat(other.get()).isEqualTo(binaries);
    assertThat(binaries.etcd()).startsWith(dir.resolve("my cache/fleetstream")).hasContent("conda");
    assertThat(Files.readAllLines(dir.resolve("mamba.calls")))
        .singleElement()
        .asString()
        .contains("--override-channels --channel conda-forge");
  }

  @Test
  void installThatIsCutShortDoesNotCountAsCached() throws Exception {
    script("micromamba", FILL_PREFIX + "echo 'disk full'; kill -KILL $$");
    assertThatThrownBy(this::locate).hasMessageContaining("disk full");

    serve(ENVTEST);

    assertThat(locate().etcd()).hasContent("envtest");
  }

  @Test
  void releaseIsDownloadedOnceWhenThereIsNoConda() throws Exception {
    serve(ENVTEST);

    assertThat(locate().apiServer()).isExecutable().hasContent("envtest");
    assertThat(locate().kubectl()).isExecutable();
    assertThat(downloads).hasValue(1);
    assertThat(progress).singleElement().asString().contains(release.archive().toString());
  }

  @Test
  void downloadWithAWrongChecksumIsRefusedAndNotKept() throws Exception {
    serve(ENVTEST);
    release = new EnvtestRelease(release.archive(), "ab".repeat(64));

    assertThatThrownBy(this::locate).hasMessageContaining("SHA-512 checksum");
    assertThat(dir.resolve("my cache/fleetstream").toFile().list()).containsExactly("sandbox.lock");
  }

  @Test
  void entryThatEscapesTheFolderIsRefused() throws Exception {
    serve(ENVTEST[0], ENVTEST[1], ENVTEST[2], "a/../../../escaped");

    assertThatThrownBy(this::locate).hasMessageContaining("leads outside its folder");
    try (var files = Files.walk(dir)) {
      assertThat(files).noneMatch(file -> file.endsWith("escaped"));
    }
  }

  @Test
  void whenAllFailsTheMessageSaysWhatWasTriedAndWhatToInstall() {
    assertThatThrownBy(this::locate)
        .isInstanceOf(SandboxException.class)
        .hasMessageContainingAll(
            "KUBEBUILDER_ASSETS: not set",
            "none is on the PATH",
            release.archive() + ": the server has no such file",
            "Install micromamba");
  }

  private KubeBinaries locate() {
    return new BinaryLocator(environment, Optional.of(release), progress::add).locate();
  }

  private void script(String name, String body) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(dir.resolve(name), "#!/bin/sh\n" + body + "\n"),
        PosixFilePermissions.fromString("rwx------"));
  }

  private void serve(String... entries) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    byte[] content = "envtest".getBytes(UTF_8);
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(new GZIPOutputStream(bytes))) {
      for (String name : entries) {
        TarArchiveEntry entry = new TarArchiveEntry(name);
        entry.setSize(content.length);
        tar.putArchiveEntry(entry);
        tar.write(content);
        tar.closeArchiveEntry();
      }
    }
    server.createContext(
        "/envtest.tar.gz",
        exchange -> {
          downloads.incrementAndGet();
          exchange.sendResponseHeaders(200, bytes.size());
          bytes.writeTo(exchange.getResponseBody());
          exchange.close();
        });
    byte[] digest = MessageDigest.getInstance("SHA-512").digest(bytes.toByteArray());
    release = new EnvtestRelease(release.archive(), HexFormat.of().formatHex(digest));
  }
}
