package dev.fleetstream.cli.cluster.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestClusters;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class ExpiryTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"token": "sha256~abc"}             |                                                 | SOON
          {"token": "kubeconfig-u-a:b"}       |                                                 | UNKNOWN
          {"token": "a.b.c"}                  |                                                 | UNKNOWN
          {"username": "a", "password": "b"}  |                                                 | SOON
          {}                                  | {"sub": "a"}                                    | LASTING
          {}                                  | {"exp": 7775999}                                | SOON
          {}                                  | {"exp": 7776001}                                | LASTING
          {}                                  | {"exp": 31536000, "kubernetes.io": {"pod": {}}} | SOON
          {"tokenFile": "token"}              | {"sub": "a"}                                    | UNKNOWN
          {"tokenFile": "token"}              | {"exp": 600}                                    | SOON
          {"exec": {}}                        | {"sub": "a"}                                    | SOON
          {"auth-provider": {}}               | {"sub": "a"}                                    | SOON
          """)
  void theWorstOfAUsersCredentialsCounts(String fields, String claims, Expiry.Kind kind) {
    ObjectNode user = Json.parseObject(fields);
    if (claims != null) {
      String payload =
          Base64.getUrlEncoder().withoutPadding().encodeToString(claims.getBytes(UTF_8));
      user.put("token", "e30." + payload + ".signature");
    }

    assertThat(Expiry.of(user, Instant.EPOCH).kind()).isEqualTo(kind);
  }

  @Test
  void aCertificateLastsUntilNinetyDaysBeforeItsEnd() {
    String tenYears =
        TestClusters.shared("hub", "east")
            .cluster("hub")
            .kubectl(
                "config",
                "view",
                "--raw",
                "-o=jsonpath={.clusters[0].cluster.certificate-authority-data}");
    ObjectNode user = Json.object().put("client-certificate-data", tenYears);

    assertThat(Expiry.of(user, Instant.now().plus(Duration.ofDays(3550))).kind())
        .isEqualTo(Expiry.Kind.LASTING);
    assertThat(Expiry.of(user, Instant.now().plus(Duration.ofDays(3570))).kind())
        .isEqualTo(Expiry.Kind.SOON);
  }
}
