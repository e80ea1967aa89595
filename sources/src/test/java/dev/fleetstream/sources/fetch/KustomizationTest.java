package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.checkout;
import static dev.fleetstream.sources.fetch.Fixtures.configMap;
import static dev.fleetstream.sources.fetch.Fixtures.names;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.sandbox.binaries.Tools;
import dev.fleetstream.sources.git.Checkout;
import dev.fleetstream.sources.git.RemoteInputs;
import dev.fleetstream.sources.git.RemoteInputs.Base;
import dev.fleetstream.testkit.TestGitServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class KustomizationTest {
  @AutoClose private static final Fetcher fetcher = new Fetcher(PROGRAMS);
  @AutoClose private final TestGitServer server = new TestGitServer();

  @Test
  void filesFromElsewhereInTheRepositoryGiveWhatAnUnrestrictedBuildGives() throws Exception {
    server.commit(
        Map.of(
            "shared/map.yaml", configMap("map") + "data: {a: b}",
            "shared/patch.yaml", configMap("map") + "data: {patched: 'yes'}",
            "shared/json.yaml", "- {op: add, path: /data/json, value: x}",
            "shared/app.conf", "port 80",
            "shared/app.env", "MODE=fast",
            "shared/prefix.yaml",
                "{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: a}, prefix: p-, fieldSpecs: [{path: metadata/name}]}",
            "prod/kustomization.yaml",
                """
                # Anchors, numbers and inline text have to survive.
                resources: [../shared/map.yaml]
                transformers: [../shared/prefix.yaml]
                commonAnnotations: {version: "1.10", enabled: "no", text: "Zürich: a # b"}
                patches:
                  - path: ../shared/patch.yaml
                  - {path: ../shared/json.yaml, target: &map {name: map}}
                  - target: *map
                    patch: |-
                      - {op: add, path: /data/inline, value: "007"}
                configMapGenerator:
                  - name: settings
                    files: [../shared/app.conf, other=../shared/app.conf]
                    envs: [../shared/app.env]
                """));
    Process unrestricted =
        new ProcessBuilder(
                Tools.kustomize(System.err::println).toString(),
                "build",
                "--load-restrictor=LoadRestrictionsNone",
                server.folder().resolve("prod").toString())
            .start();

    Checkout checkout = checkout(fetcher, server.url(), null, "prod", NONE);

    assertThat(checkout.objects())
        .hasSize(2)
        .isEqualTo(ManifestReader.read("kustomize", unrestricted.getInputStream().readAllBytes()));
    assertThat(checkout.remote()).isEqualTo(RemoteInputs.NONE);
  }

  @Test
  void remoteBasesAndTheirOwnAreRecordedAndAskedAgain() {
    try (TestGitServer middle = new TestGitServer();
        TestGitServer far = new TestGitServer()) {
      String first = far.commit(base("one"));
      String between =
          middle.commit(
              Map.of("kustomization.yaml", "resources: ['%s//base']".formatted(far.url())));
      middle.git("update-ref", "refs/pull/1/head", between);
      server.commit(
          Map.of(
              "kustomization.yaml", "resources: ['%s?ref=pull/1/head']".formatted(middle.url())));

      RemoteInputs remote = checkout(fetcher, server.url(), null, null, NONE).remote();
      assertThat(remote.bases()).map(Base::commit).containsExactly(between, first);
      assertThat(remote.canChange()).isTrue();
      assertThat(remote.areDue(Duration.ZERO)).isFalse();
      assertThat(fetcher.bases(server.url(), remote.bases(), NONE)).isEqualTo(remote.bases());

      String second = far.commit(base("two"));
      assertThat(fetcher.bases(server.url(), remote.bases(), NONE))
          .map(Base::commit)
          .containsExactly(between, second);
    }
  }

  @Test
  void syntaxErrorNamesItsLine() {
    server.commit(Map.of("kustomization.yaml", "resources:\n\t- map.yaml"));

    assertThatFailureOf(() -> checkout(fetcher, server.url(), null, null, NONE))
        .contains("kustomization.yaml: line 2");
  }

  @Test
  void baseAtACommitCannotChange() {
    String commit = server.commit(base("one"));
    server.commit(
        Map.of(
            "kustomization.yaml",
            "resources: ['%s//base?ref=%s']".formatted(server.url(), commit)));

    RemoteInputs remote = checkout(fetcher, server.url(), null, null, NONE).remote();

    assertThat(remote.bases()).map(Base::commit).containsExactly(commit);
    assertThat(remote.canChange()).isFalse();
  }

  @Test
  void commitThatArrivesDuringABuildIsNotRecordedForTheOlderContent() {
    try (TestGitServer far = new TestGitServer();
        Site site = new Site()) {
      far.commit(base("one"));
      List<String> late = new CopyOnWriteArrayList<>();
      // Kustomize asks for this file after it has cloned the base.
      String file =
          site.serve(
              "/file.yaml",
              exchange -> {
                if (late.isEmpty()) {
                  late.add(far.commit(base("two")));
                }
                Site.text(configMap("file")).handle(exchange);
              });
      server.commit(
          Map.of(
              "kustomization.yaml",
              "resources: ['%s//base?ref=main', '%s']".formatted(far.url(), file)));

      Checkout checkout = checkout(fetcher, server.url(), null, null, NONE);

      assertThat(names(checkout.objects())).containsExactlyInAnyOrder("two", "file");
      assertThat(checkout.remote().bases()).map(Base::commit).isEqualTo(late);
      assertThat(checkout.remote().areDue(Duration.ZERO)).isTrue();
      assertThat(checkout.remote().areDue(Duration.ofMinutes(5))).isFalse();
    }
  }

  private static Map<String, String> base(String name) {
    return Map.of(
        "base/kustomization.yaml", "resources: [map.yaml]", "base/map.yaml", configMap(name));
  }
}
