package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import dev.fleetstream.sandbox.binaries.Tools;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * Serves the same charts as a Helm repository and as an OCI registry. It starts when it is made.
 */
public final class TestChartRepository implements AutoCloseable {
  private static final JsonMapper JSON = new JsonMapper();
  private static final String MANIFEST = "application/vnd.oci.image.manifest.v1+json";

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Page(String type, byte[] body) {}

  private final Map<String, Page> pages = new HashMap<>();
  private final Map<String, Map<String, String>> digestsByChartAndVersion = new TreeMap<>();
  private final LoopbackSite site;

  public TestChartRepository() {
    this(null);
  }

  /** Asks for basic authentication. */
  public TestChartRepository(String username, String password) {
    this(username + ":" + password);
  }

  private TestChartRepository(@Nullable String login) {
    writeIndex();
    site = new LoopbackSite(login, this::handle);
    site.start();
  }

  public String url() {
    return "http://" + site.address() + "/charts";
  }

  public String ociUrl() {
    return "oci://" + site.address() + "/charts";
  }

  /** Runs {@code helm create}, and returns the chart's folder. */
  public static Path create(Path parent, String name) {
    helm(parent, "create", name);
    return parent.resolve(name);
  }

  /** Runs {@code helm package}. Publishing a version again replaces it. */
  public void publish(Path chartFolder, String version) {
    Path out = Scratch.create("chart");
    try {
      helm(out, "package", "--version", version, chartFolder.toAbsolutePath().toString());
      try (Stream<Path> files = Files.list(out)) {
        Path archive = files.findFirst().orElseThrow();
        String name = archive.getFileName().toString().replace("-" + version + ".tgz", "");
        publish(name, version, Files.readAllBytes(archive));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      Scratch.delete(out);
    }
  }

  /** Serves an archive as it is, even one that Helm would not package. */
  public synchronized void publish(String name, String version, byte[] archive) {
    Map<String, String> digests =
        digestsByChartAndVersion.computeIfAbsent(name, chart -> new TreeMap<>());
    digests.put(version, sha256(archive));
    pages.put("/charts/%s-%s.tgz".formatted(name, version), new Page("application/gzip", archive));
    writeIndex();

    String base = "/v2/charts/" + name;
    byte[] config = JSON.writeValueAsBytes(Map.of("name", name, "version", version));
    byte[] manifest =
        JSON.writeValueAsBytes(
            Map.of(
                "schemaVersion",
                2,
                "config",
                blob(base, "application/vnd.cncf.helm.config.v1+json", config),
                "layers",
                List.of(
                    blob(base, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive))));
    pages.put(base + "/manifests/" + tag(version), new Page(MANIFEST, manifest));
    pages.put(base + "/manifests/sha256:" + sha256(manifest), new Page(MANIFEST, manifest));
    List<String> tags = digests.keySet().stream().map(TestChartRepository::tag).toList();
    pages.put(
        base + "/tags/list",
        new Page("application/json", JSON.writeValueAsBytes(Map.of("tags", tags))));
  }

  public void stop() {
    site.stop();
  }

  /** Brings it back at the same address. */
  public void start() {
    site.start();
  }

  private void writeIndex() {
    StringBuilder index = new StringBuilder("apiVersion: v1\nentries:\n");
    digestsByChartAndVersion.forEach(
        (name, digests) -> {
          index.append("  " + name + ":\n");
          digests.forEach(
              (version, digest) ->
                  index.append(
                      "  - {name: %s, version: '%s', digest: '%s', urls: ['%s-%s.tgz']}\n"
                          .formatted(name, version, digest, name, version)));
        });
    pages.put("/charts/index.yaml", new Page("text/yaml", index.toString().getBytes(UTF_8)));
  }

  private Map<String, Object> blob(String base, String type, byte[] content) {
    String digest = "sha256:" + sha256(content);
    pages.put(base + "/blobs/" + digest, new Page("application/octet-stream", content));
    return Map.of("mediaType", type, "digest", digest, "size", content.length);
  }

  private synchronized void handle(HttpExchange exchange) throws IOException {
    Page page = pages.get(exchange.getRequestURI().getPath());
    if (page == null) {
      exchange.sendResponseHeaders(404, -1);
    } else {
      exchange.getResponseHeaders().set("Docker-Content-Digest", "sha256:" + sha256(page.body()));
      LoopbackSite.send(exchange, page.type(), page.body());
    }
  }

  private static String tag(String version) {
    return version.replace('+', '_');
  }

  private static String sha256(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every Java runtime has SHA-256", e);
    }
  }

  private static void helm(Path folder, String... args) {
    List<String> command = new ArrayList<>(List.of(Tools.helm(System.err::println).toString()));
    command.addAll(List.of(args));
    new IsolatedProgram(folder, Map.of()).run(command);
  }

  @Override
  public void close() {
    stop();
  }
}
