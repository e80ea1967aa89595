package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.LOGIN;
import static dev.fleetstream.sources.fetch.Fixtures.PASSWORD;
import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.USER;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.checkout;
import static dev.fleetstream.sources.fetch.Fixtures.configMap;
import static dev.fleetstream.sources.fetch.Fixtures.names;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.remote.SourceUrls;
import dev.fleetstream.testkit.TestGitServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is read of a repository, and what is left alone. */
class GitFolderTest {
  @AutoClose private static final Fetcher fetcher = new Fetcher(PROGRAMS);
  @AutoClose private static final TestGitServer server = new TestGitServer();

  @BeforeAll
  static void files() {
    server.commit(
        Map.of(
            "mixed/app.yaml", configMap("app"),
            "mixed/renovate.json", "{\"extends\": []}",
            "mixed/values.yaml", "replicas: 1",
            "mixed/db/values.yaml", configMap("values"),
            "mixed/ci/[old] run.yml", "on: push",
            "mixed/chart/Chart.yaml", "name: a",
            "mixed/chart/templates/a.yaml", "{{ include }}"));
    server.commit(
        Map.of(
            "nested/app.yaml", configMap("app"),
            "nested/flux/kustomization.yaml",
                "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: flux}}",
            "nested/prod/kustomization.yaml",
                "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, metadata: {name: a}, resources: [map.yaml], namePrefix: prod-}",
            "nested/prod/map.yaml", configMap("map"),
            "tree/a.yaml", configMap("a"),
            "tree/ci/b.yaml", configMap("b"),
            "tree/deep/ci/a.yaml", configMap("c")));
  }

  @Test
  void messageGivesAnExcludeThatWorks() {
    String message =
        assertThatFailureOf(() -> at("mixed"))
            .contains("the object has no kind", "\"/values.yaml\"", "\"chart/**\"")
            .actual();
    String advice = message.replaceFirst(".*add to exclude: (.*)\\.$", "$1");

    assertThat(at("mixed", Json.read(advice, String[].class))).containsExactly("app", "values");
  }

  @Test
  void kustomizationInASubfolderIsNamedAsAPathOrAnExclusion() {
    assertThatFailureOf(() -> at("nested"))
        .contains("Set path to \"nested/prod\", or add to exclude: [\"prod/**\"]");
    assertThatFailureOf(() -> at("nested/prod/kustomization.yaml"))
        .endsWith("Set path to \"nested/prod\".");

    assertThat(at("nested/prod")).containsExactly("prod-map");
    assertThat(at("nested", "prod/**")).containsExactly("app", "flux");
    assertThat(at("nested/prod", "kustomization.yaml")).containsExactly("map");
  }

  @ParameterizedTest
  @CsvSource({
    "a.yaml,b",
    "./a.yaml,bc",
    "ci,a",
    "ci/,a",
    "ci/**,ac",
    "**/ci/*.yaml,a",
    "'{a,x}.y*ml',b",
    "nothing,abc"
  })
  void patternsReadAsInGitignore(String pattern, String left) {
    assertThat(String.join("", at("tree", pattern))).isEqualTo(left);
  }

  @ParameterizedTest
  @ValueSource(strings = {"[a", "!a.yaml"})
  void malformedPatternIsNamed(String pattern) {
    assertThatFailureOf(() -> at("tree", pattern))
        .contains("exclude: \"" + pattern + "\" is not a valid");
  }

  @Test
  void onlySubmodulesThatAreReadAreFetched() throws IOException {
    try (TestGitServer outer = new TestGitServer();
        TestGitServer locked = new TestGitServer(USER, PASSWORD)) {
      addSubmodule(outer, "vendor/open", server.url(), server.git("rev-parse", "HEAD"));
      addSubmodule(outer, "own/private", locked.url(), locked.commit(Map.of()));
      Files.createSymbolicLink(
          Files.createDirectory(outer.folder().resolve("linked")).resolve("a.yaml"),
          Path.of("../vendor/open/tree/a.yaml"));
      outer.commit(
          Map.of(
              "own/app.yaml",
              configMap("own"),
              "overlay/kustomization.yaml",
              "resources: [../vendor/open/nested/prod]"));

      assertThat(names(checkout(fetcher, outer.url(), null, "overlay", NONE).objects()))
          .containsExactly("prod-map");
      assertThat(names(checkout(fetcher, outer.url(), null, "linked", NONE).objects()))
          .containsExactly("a");
      assertThat(names(checkout(fetcher, outer.url(), null, "own", NONE, "private/**").objects()))
          .containsExactly("own");
      assertThatFailureOf(() -> checkout(fetcher, outer.url(), null, "own", NONE))
          .contains("the submodule own/private", "exclude");
    }
  }

  @Test
  void submoduleWithAnSshAddressOnTheSameHostGetsTheSourcesLogin() throws IOException {
    try (TestGitServer locked = new TestGitServer(USER, PASSWORD)) {
      String first = locked.commit(Map.of("app.yaml", configMap("inner")));
      addSubmodule(locked, "vendor", "git@127.0.0.1:repository.git", first);
      locked.commit(Map.of("app.yaml", configMap("outer")));

      assertThat(names(checkout(fetcher, locked.url(), null, null, LOGIN).objects()))
          .containsExactly("outer", "inner");
    }
  }

  @Test
  void addressesOfAzureDevOpsAreTaken() {
    try (TestGitServer locked = new TestGitServer(USER, PASSWORD)) {
      String commit = locked.commit(Map.of());
      // The account is also the first part of the path.
      String url = locked.url().replace("://", "://repository.git@") + "/";

      assertThat(fetcher.commit(url, null, LOGIN)).isEqualTo(commit);
      assertThatFailureOf(
              () -> fetcher.commit(locked.url().replace("://", "://token@"), null, NONE))
          .contains("holds a login");
    }
    assertThat(SourceUrls.git("git@ssh.example.com:v3/org/My%20Project/repo").getHost())
        .isEqualTo("ssh.example.com");
  }

  private static void addSubmodule(TestGitServer outer, String path, String url, String commit)
      throws IOException {
    Files.createDirectories(outer.folder().resolve(path));
    outer.git("config", "--file=.gitmodules", "submodule." + path + ".path", path);
    outer.git("config", "--file=.gitmodules", "submodule." + path + ".url", url);
    outer.git("update-index", "--add", "--cacheinfo", "160000," + commit + "," + path);
  }

  private static List<String> at(String path, String... exclude) {
    return names(checkout(fetcher, server.url(), null, path, NONE, exclude).objects());
  }
}
