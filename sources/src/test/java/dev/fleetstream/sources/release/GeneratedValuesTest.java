package dev.fleetstream.sources.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

class GeneratedValuesTest {
  private static final String LETTERS =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

  /** Stands in for a chart: its objects in YAML, from an input and a source of generated texts. */
  private interface Template extends BiFunction<String, Supplier<String>, String> {}

  static Stream<Arguments> charts() {
    return Stream.of(
        chart(
            "a value beside the input",
            (input, random) ->
                secret("stringData: {password: %s, user: %s}".formatted(random.get(), input))),
        chart(
            "an address in base64",
            (input, random) ->
                secret(
                    "data: {url: %s}"
                        .formatted(base64("db://" + input + ":" + random.get() + "@db")))),
        chart(
            "a file with two",
            (input, random) ->
                secret(
                    "stringData: {file: \"a = %s\\nhost = %s\\nb = %s\\n\"}"
                        .formatted(random.get(), input, random.get()))),
        chart(
            "a key",
            (input, random) ->
                secret(
                    "stringData: {pem: \"# %s\\n-----BEGIN KEY-----\\nMII+%s\\n%s\\n-----END KEY-----\"}"
                        .formatted(input, random.get(), random.get()))),
        chart(
            "a name",
            (input, random) ->
                "{apiVersion: batch/v1, kind: Job, metadata: {name: job-%s, labels: {input: %s}}}"
                    .formatted(random.get(), input)),
        chart(
            "an item after one that comes",
            (input, random) ->
                pod(
                    "env: [%s{name: key, value: %s}]"
                        .formatted(
                            input.equals("before") ? "" : "{name: new, value: x}, ",
                            random.get()))),
        chart(
            "a flag after one that comes",
            (input, random) ->
                pod(
                    "args: [%s--key=%s]"
                        .formatted(input.equals("before") ? "" : "--new, ", random.get()))),
        chart(
            "a use in an object that comes",
            (input, random) -> {
              String password = random.get();
              return secret("stringData: {password: %s}".formatted(password))
                  + (input.equals("before")
                      ? ""
                      : "\n---\n" + pod("args: ['login " + password + "']"));
            }));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("charts")
  void theResultIsWhatTheNewInputGivesWithTheOldRandomness(String what, Template chart) {
    for (int seed = 0; seed < 200; seed += 4) {
      assertThat(carryOver(chart, seed, Map.of(), Map.of()))
          .isEqualTo(render(chart, "after", seed));
    }
  }

  @Test
  void aValueWithPunctuationIsKeptWhole() {
    Random random = new Random(1);
    for (int i = 0; i < 2_000; i++) {
      List<String> texts =
          Stream.generate(() -> text(random, LETTERS + "!#$%&()*,.:;<>?@[]^{|}~ "))
              .limit(4)
              .toList();
      assertThat(
              new GeneratedText(Map.of(), Map.of())
                  .carryOver(texts.get(0), texts.get(1), texts.get(2), texts.get(3)))
          .isEqualTo(texts.get(0));
    }
  }

  @Test
  void aChecksumChangesOnlyWithTheConfiguration() {
    Template unrelated =
        (input, random) ->
            secret("stringData: {password: %s}".formatted(random.get()))
                + "\n---\n"
                + checksum(random.get(), input);
    Template related =
        (input, random) ->
            secret("stringData: {user: %s}".formatted(input))
                + "\n---\n"
                + checksum(random.get(), input);

    assertThat(carryOver(unrelated, 0, Map.of(), Map.of()))
        .isEqualTo(render(unrelated, "after", 0));
    assertThat(carryOver(related, 0, Map.of(), Map.of()).get(1).at("/metadata/annotations"))
        .isNotEqualTo(render(related, "before", 0).get(1).at("/metadata/annotations"));
  }

  @Test
  void theSaltedHashOfARotatedSecretFollowsItAndAnotherStays() {
    Template chart =
        (input, random) ->
            secret(
                "stringData: {given: 'admin:%s', fixed: '%s'}"
                    .formatted(bcrypt(input, random), bcrypt("fixed", random)));

    ObjectNode secret = carryOver(chart, 0, Map.of("p", "before"), Map.of("p", "after")).get(0);

    assertThat(
            OpenBSDBCrypt.checkPassword(
                Json.text(secret, "/stringData/given").substring("admin:".length()),
                "after".toCharArray()))
        .isTrue();
    assertThat(secret.at("/stringData/fixed"))
        .isEqualTo(render(chart, "before", 0).get(0).at("/stringData/fixed"));
  }

  private static List<ObjectNode> carryOver(
      Template chart, int seed, Map<String, String> secretsBefore, Map<String, String> secrets) {
    return new GeneratedValues("apps", new GeneratedText(secretsBefore, secrets), false)
        .carryOver(
            render(chart, "before", seed),
            render(chart, "before", seed + 1),
            render(chart, "after", seed + 2),
            render(chart, "after", seed + 3));
  }

  private static List<ObjectNode> render(Template chart, String input, int seed) {
    Random random = new Random(seed);
    return ManifestReader.read(
        "the chart",
        ("---\n" + chart.apply(input, () -> "r" + text(random, LETTERS))).getBytes(UTF_8));
  }

  private static String text(Random random, String letters) {
    return random
        .ints(15, 0, letters.length())
        .mapToObj(i -> letters.substring(i, i + 1))
        .collect(Collectors.joining());
  }

  private static String bcrypt(String password, Supplier<String> random) {
    return OpenBSDBCrypt.generate("2a", password.toCharArray(), random.get().getBytes(UTF_8), 10);
  }

  private static Arguments chart(String what, Template chart) {
    return Arguments.of(what, chart);
  }

  private static String secret(String fields) {
    return "{apiVersion: v1, kind: Secret, metadata: {name: s}, " + fields + "}";
  }

  private static String pod(String container) {
    return "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, "
        + container
        + "}]}}";
  }

  private static String checksum(String of, String label) {
    return "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {input: %s}, annotations: {checksum: '%s'}}}"
        .formatted(label, Sha256.of(of));
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
