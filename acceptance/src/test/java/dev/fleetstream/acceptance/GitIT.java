package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestGitServer;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GitIT {
  private static final String MAP =
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: from-git}\ndata: {k: %s}\n";

  private final Fleet fleet = Fleet.shared();

  @Test
  void aBranchIsFollowedAndItsLastGoodCommitOutlastsItsServer() {
    try (TestGitServer git = new TestGitServer("reader", "open-sesame");
        Addon addon = new Addon(fleet, "git")) {
      git.commit(
          Map.of(
              "base/map.yaml",
              MAP.formatted("one"),
              "base/kustomization.yaml",
              "resources: [map.yaml]",
              "prod/kustomization.yaml",
              "{resources: [../base], namePrefix: prod-}"));
      fleet.hub.apply(
          """
          ---
          {apiVersion: v1, kind: Secret, metadata: {name: git, namespace: fleetstream, labels: {fleetstream.dev/shareable: 'true'}},
           stringData: {username: reader, password: open-sesame}}
          """);
      fleet.plugin(
          "git",
          Addon.ON_EAST
              + "sources: [{git: {url: '%s', ref: main, path: prod, secret: git, interval: 1s}}]"
                  .formatted(git.url()));
      addon.healthy();

      String commit = git.commit(Map.of("base/map.yaml", MAP.formatted("two")));
      awaitValue("two");
      Fleet.eventually()
          .until(
              () ->
                  Fleet.field(fleet.hub, "fleetplugin", null, "git", "/status/commit")
                      .equals(commit));
      assertThat(fleet.audit("east", "git"))
          .anyMatch(record -> Json.text(record, "/commit").equals(commit));

      git.stop();
      addon.is("Failed", "git failed", "revision 2 stays in force");
      fleet.east.kubectl("delete", "configmap", "prod-from-git");
      awaitValue("two");
      assertThat(fleet.up.output()).doesNotContain("open-sesame");
    }
  }

  private void awaitValue(String value) {
    Fleet.eventually()
        .untilAsserted(
            () ->
                assertThat(
                        Fleet.field(fleet.east, "configmap", "default", "prod-from-git", "/data/k"))
                    .isEqualTo(value));
  }
}
