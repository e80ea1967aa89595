package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.archive;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.checkout;
import static dev.fleetstream.sources.fetch.Fixtures.configMap;
import static dev.fleetstream.sources.fetch.Fixtures.names;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.sources.process.ProcessLimits;
import dev.fleetstream.testkit.TestChartRepository;
import dev.fleetstream.testkit.TestGitServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The canary is a good manifest in a good kustomization, so only confinement keeps it unread. */
class HostFilesTest {
  private static final String CANARY = "canary-7c1f";
  @AutoClose private static final TestGitServer server = new TestGitServer();
  @AutoClose private static final TestGitServer neighbour = new TestGitServer();
  @AutoClose private static Fetcher fetcher;
  @TempDir private static Path host;
  private static Path canary;
  private static String commit;

  @BeforeAll
  static void plant() throws IOException {
    fetcher = new Fetcher(PROGRAMS, System.getenv(), host, ProcessLimits.DEFAULT);
    Path outside = Files.createDirectory(host.resolve("outside"));
    canary = Files.writeString(outside.resolve("map.yaml"), configMap(CANARY));
    Files.writeString(outside.resolve("kustomization.yaml"), "resources: [map.yaml]");
    neighbour.commit(
        Map.of("map.yaml", configMap(CANARY), "kustomization.yaml", "resources: [map.yaml]"));

    link("linked-file/map.yaml", canary);
    link("linked-folder", outside);
    link("linked-kustomization/kustomization.yaml", outside.resolve("kustomization.yaml"));
    link("linked-generator/file", canary);
    link("linked-inside/map.yaml", Path.of("../inside.yaml"));
    String up = "../".repeat(30) + outside;
    kustomization("base", "resources: ['%s']".formatted(up));
    kustomization("absolute-base", "resources: ['%s']".formatted(outside));
    kustomization("old-base", "bases: ['%s']".formatted(up));
    kustomization("base-of-base", "resources: [../base]");
    kustomization("linked-base", "resources: [../linked-folder]");
    kustomization("cloned-base", "resources: ['file://%s']".formatted(neighbour.folder()));
    kustomization("remote-base", "resources: ['%s//base?ref=main']".formatted(server.url()));
    kustomization(
        "remote-link", "resources: ['%s//linked-folder?ref=main']".formatted(server.url()));
    kustomization("generator", "configMapGenerator: [{name: a, files: ['%s']}]".formatted(canary));
    kustomization("linked-generator", "configMapGenerator: [{name: a, files: [file]}]");
    kustomization("patch", "patches: [{path: '%s/map.yaml'}]".formatted(up));
    kustomization(
        "plugin-patch",
        "transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: %s}']"
            .formatted(canary));
    kustomization("chart", "helmCharts: [{name: app}]");
    kustomization("plugin", "generators: [plugin.yaml]");
    Files.setPosixFilePermissions(
        Files.writeString(
            server.folder().resolve("plugin/run"),
            "#!/bin/sh\ntouch '%s/ran'\ncat '%s'\n".formatted(host, canary)),
        PosixFilePermissions.fromString("rwx------"));
    commit =
        server.commit(
            Map.of(
                "inside.yaml",
                configMap("inside"),
                "plugin/plugin.yaml",
                """
        apiVersion: example.com/v1
        kind: Plugin
        metadata:
          name: plugin
          annotations:
            config.kubernetes.io/function: "exec: {path: ./run}"
        """));
  }

  @Test
  void addressOfAFileIsRefused() {
    for (String scheme : List.of("", "file:", "file://", "file://localhost")) {
      assertThatFailureOf(() -> fetcher.url(scheme + canary, null, NONE)).contains("not allowed");
      assertThatFailureOf(() -> checkout(fetcher, scheme + neighbour.folder(), null, null, NONE))
          .contains("not allowed");
      assertThatFailureOf(() -> fetcher.chart(scheme + host, "app", null, NONE))
          .contains("not allowed");
    }
  }

  @Test
  void serverCannotPointAtAFile() {
    try (Site site = new Site()) {
      String moved = site.serve("/moved", Site.redirect("file://" + canary));
      String charts =
          site.serve(
              "/charts",
              Site.text(
                  "entries: {app: [{version: 1.0.0, urls: ['file://%s']}]}".formatted(canary)));

      assertThatFailureOf(() -> fetcher.url(moved, null, NONE)).contains("not allowed");
      assertThatFailureOf(() -> fetcher.chart(charts, "app", "1.0.0", NONE))
          .contains("not allowed");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "../../../outside/map.yaml, leads outside",
    ".git/config, leads outside",
    "linked-file, leads outside",
    "linked-folder/map.yaml, leads outside",
    "linked-kustomization, leads outside",
    "base, leads outside",
    "absolute-base, leads outside",
    "old-base, leads outside",
    "base-of-base, leads outside",
    "linked-base, leads outside",
    "cloned-base, transport 'file' not allowed",
    "remote-base, is outside",
    "remote-link, outside of repo",
    "generator, leads outside",
    "linked-generator, leads outside",
    "patch, leads outside",
    "plugin-patch, is not in or below",
    "chart, must specify --enable-helm"
  })
  void pathLinkOrKustomizationCannotLeaveTheRepository(String path, String reason) {
    assertThatFailureOf(() -> checkout(fetcher, server.url(), commit, path, NONE))
        .contains(reason)
        .doesNotContain(CANARY);
  }

  @Test
  void linkWithinTheRepositoryIsFollowed() {
    assertThat(names(checkout(fetcher, server.url(), commit, "linked-inside", NONE).objects()))
        .containsExactly("inside");
  }

  @Test
  void pluginOfAKustomizationDoesNotRun() {
    assertThatFailureOf(() -> checkout(fetcher, server.url(), commit, "plugin", NONE))
        .contains("plugins disabled");
    assertThat(host.resolve("ran")).doesNotExist();
  }

  @Test
  void submoduleCannotBeARepositoryOfTheHost() {
    try (TestGitServer outer = new TestGitServer()) {
      outer.git(
          "-c",
          "protocol.file.allow=always",
          "submodule",
          "add",
          "file://" + neighbour.folder(),
          "vendor");
      outer.commit(Map.of());

      assertThatFailureOf(() -> checkout(fetcher, outer.url(), null, "vendor", NONE))
          .contains("transport 'file' not allowed");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "values.schema.json, file://",
    "values.schema.json, ../..",
    "charts/sub/values.schema.json, file://"
  })
  void schemaOfAChartCannotReferToAFile(String schema, String prefix) throws IOException {
    Path file =
        Files.writeString(host.resolve("schema.json"), "{\"required\": [\"" + CANARY + "\"]}");
    try (TestChartRepository charts = new TestChartRepository()) {
      charts.publish(
          "app", "1.0.0", archive("app", Map.of(schema, "{\"$ref\": \"" + prefix + file + "\"}")));

      assertThatFailureOf(() -> fetcher.chart(charts.url(), "app", "1.0.0", NONE))
          .contains(schema + " refers to a file")
          .doesNotContain(CANARY);
    }
  }

  private static void link(String name, Path target) throws IOException {
    Path link = server.folder().resolve(name);
    Files.createDirectories(link.getParent());
    Files.createSymbolicLink(link, target);
  }

  private static void kustomization(String folder, String text) throws IOException {
    Files.writeString(
        Files.createDirectories(server.folder().resolve(folder)).resolve("kustomization.yaml"),
        text);
  }
}
