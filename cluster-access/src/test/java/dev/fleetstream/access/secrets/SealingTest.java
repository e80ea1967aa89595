package dev.fleetstream.access.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Base64;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class SealingTest {
  private final Sealing sealing = Sealing.withRandomKey();

  private static ObjectNode secret(String fields) {
    return json("{'apiVersion':'v1','kind':'Secret','metadata':{'name':'db'}," + fields + "}");
  }

  private static ObjectNode json(String text) {
    return Json.parseObject(text.replace('\'', '"'));
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  @Test
  void valuesAreSealedAlikeEachTimeAndOpenIntoData() {
    ObjectNode secret =
        secret(
            "'data':{'a':'" + base64("canary") + "','b':'eA=='},'stringData':{'b':'canary $1 é'}");
    ObjectNode sealed = sealing.seal(secret, false);

    assertThat(Json.write(sealed)).doesNotContain("canary", base64("canary"));
    assertThat(sealing.seal(secret, false)).isEqualTo(sealed);
    assertThat(sealing.open(sealed).object())
        .isEqualTo(
            secret("'data':{'a':'" + base64("canary") + "','b':'" + base64("canary $1 é") + "'}"));
  }

  @Test
  void aTemplateKeepsItsExpressionsAndALiteralManifestDoesNot() {
    ObjectNode secret = secret("'stringData':{'url':'canary@${{ cluster.name }}/canary'}");
    String sealed = Json.write(sealing.seal(secret, true));
    ObjectNode rendered = Json.parseObject(sealed.replace("${{ cluster.name }}", "east"));

    assertThat(sealed).doesNotContain("canary");
    assertThat(Json.text(sealing.open(rendered).object(), "/data/url"))
        .isEqualTo(base64("canary@east/canary"));
    assertThat(Json.write(sealing.seal(secret, false))).doesNotContain("cluster.name");
  }

  @Test
  void secretsInAListAreSealedAndLoseKubectlsCopy() {
    ObjectNode secret = secret("'stringData':{'a':'canary'}");
    secret
        .withObjectProperty("metadata")
        .putObject("annotations")
        .put(WellKnownKeys.LAST_APPLIED, "canary");
    ObjectNode list = json("{'apiVersion':'v1','kind':'List'}");
    list.putArray("items").add(secret);

    assertThat(Json.write(sealing.seal(list, false)))
        .doesNotContain("canary", WellKnownKeys.LAST_APPLIED);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'stringData':{'pin':4711}                       | stringData.pin is not a string
          'stringData':'4711'                             | stringData is not a map
          'stringData':{'pin':'4711${{ open'}             | no closing
          'kind':'${{ params.kind }}','data':{'a':'4711'} | spell out the kind
          """)
  void whatCannotBeSealedIsRefusedWithoutItsValue(String fields, String message) {
    assertThatThrownBy(() -> sealing.seal(secret(fields), true))
        .hasMessageContaining(message)
        .hasMessageNotContaining("4711");
  }

  @Test
  void anotherKeyDoesNotOpenAValue() {
    ObjectNode sealed = sealing.seal(secret("'stringData':{'a':'canary'}"), false);

    assertThatThrownBy(() -> Sealing.withRandomKey().open(sealed))
        .hasMessageContaining("another key");
  }

  @Test
  void scrubbingRemovesEveryFormOfAValueAndSparesOtherWords() {
    OpenedManifest opened =
        sealing.open(sealing.seal(secret("'stringData':{'a':'can\\nary','b':'a'}"), false));

    assertThat(opened.scrub("invalid: can\nary, \"can\\nary\", " + base64("can\nary") + ", a"))
        .isEqualTo("invalid: [redacted], \"[redacted]\", [redacted], [redacted]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'merge':{'stringData':{'a':'canary','gone':null}}",
        "'jsonPatch':[{'op':'add','path':'/stringData/a','value':'canary'}]",
        "'jsonPatch':[{'op':'add','path':'/data','value':{'a':'canary'}}]",
        "'jsonPatch':[{'op':'replace','path':'','value':{'data':{'a':'canary'}}}]"
      })
  void aPatchIsSealedForSecretsAloneAndHasToNameItsKind(String change) {
    Function<String, JsonNode> patches =
        target -> Json.array().add(json("{'target':{" + target + "}," + change + "}"));

    assertThat(Json.write(sealing.sealPatches("spec.patches", patches.apply("'kind':'Secret'"))))
        .doesNotContain("canary")
        .contains("{{sealed:");
    assertThat(sealing.sealPatches("spec.patches", patches.apply("'kind':'ConfigMap'")))
        .isEqualTo(patches.apply("'kind':'ConfigMap'"));
    assertThatThrownBy(() -> sealing.sealPatches("spec.patches", patches.apply("'name':'db'")))
        .hasMessageContaining("target.kind");
  }

  @Test
  void maskingKeepsOnlyWhetherAValueChanged() {
    ObjectNode secret = secret("'data':{'a':'canary','b':'canary','c':'other'}");
    secret
        .withObjectProperty("metadata")
        .putObject("annotations")
        .put(WellKnownKeys.LAST_APPLIED, "canary")
        .put("note", "kept");
    ObjectNode masked = sealing.mask(secret);

    assertThat(Json.write(masked)).doesNotContain("canary").contains("kept");
    assertThat(Json.text(masked, "/data/a"))
        .isEqualTo(Json.text(masked, "/data/b"))
        .isNotEqualTo(Json.text(masked, "/data/c"));
    assertThat(Sealing.withRandomKey().mask(secret)).isNotEqualTo(masked);
  }
}
