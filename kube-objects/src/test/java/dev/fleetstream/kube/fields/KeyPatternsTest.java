package dev.fleetstream.kube.fields;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyPatternsTest {
  @ParameterizedTest
  @CsvSource({
    "region, region, true",
    "region, regional, false",
    "team.example.com/*, team.example.com/owner, true",
    "team.example.com/*, teamxexample.com/owner, false",
    "*example*/o*r, team.example.com/owner, true",
    "a*a, a, false",
    "*, argocd.argoproj.io/tracking-id, false",
    "*, kustomize.toolkit.fluxcd.io/name, false",
    "*, meta.helm.sh/release-name, false",
    "app.kubernetes.io/*, app.kubernetes.io/instance, false",
    "app.kubernetes.io/*, app.kubernetes.io/name, true",
    "app.kubernetes.io/instance, app.kubernetes.io/instance, true",
    "kubectl.kubernetes.io/last-applied-configuration, kubectl.kubernetes.io/last-applied-configuration, false",
    "*, fleetstream.dev/hooks, false"
  })
  void aWildcardPassesOnAllButTrackingKeys(String pattern, String key, boolean passed) {
    assertThat(KeyPatterns.pick(List.of(pattern), Map.of(key, "v")).containsKey(key))
        .isEqualTo(passed);
  }
}
