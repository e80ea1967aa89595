package dev.fleetstream.sources;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.manifest.ManifestReader;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/** Reads what helm template prints, one template at a time, so that a fault names its template. */
final class HelmOutput {
  private static final String SOURCE = "# Source: ";
  private static final Pattern NEXT_TEMPLATE = Pattern.compile("(?md)^---\\n(?=" + SOURCE + ")");
  private static final String TESTS_ONLY = "(?i)(?:[ ,]*+test(?:-success|-failure)?+)++ *";
  private static final Pattern TEST_ANNOTATION =
      Pattern.compile("(?m)^ +[\"']?helm\\.sh/hook[\"']?: +[\"']?" + TESTS_ONLY + "[\"']?$");

  private HelmOutput() {}

  // Not --skip-tests, which also drops a hook that serves an install as well as a test.
  static List<ObjectNode> objects(byte[] output) {
    ManifestReader reader = new ManifestReader();
    List<ObjectNode> objects = new ArrayList<>();
    // This charset gives each byte back unchanged, and leaves decoding to the reader.
    for (String part : NEXT_TEMPLATE.split(new String(output, ISO_8859_1), -1)) {
      String first = part.lines().findFirst().orElse("");
      String origin =
          "the output of " + (first.startsWith(SOURCE) ? first.substring(SOURCE.length()) : "helm");
      try {
        objects.addAll(reader.next(origin, part.getBytes(ISO_8859_1)));
      } catch (FleetstreamException e) {
        // A test need not be fit to apply: many have a generateName and no name.
        if (!TEST_ANNOTATION.matcher(part).find()) {
          throw e;
        }
      }
    }
    return objects.stream()
        .filter(
            object -> !Json.text(object, "/metadata/annotations/helm.sh~1hook").matches(TESTS_ONLY))
        .toList();
  }
}
