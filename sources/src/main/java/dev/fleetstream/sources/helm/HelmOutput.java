package dev.fleetstream.sources.helm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.chart.ChartFiles;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;
import tools.jackson.databind.node.ObjectNode;

/** Reads what Helm renders, one template at a time, so that a fault names its template. */
public final class HelmOutput {
  private static final String SOURCE = "# Source: ";
  private static final Pattern NEXT_TEMPLATE = Pattern.compile("(?md)^---\\n(?=" + SOURCE + ")");
  private static final String TESTS_ONLY = "(?i)(?:[ ,]*+test(?:-success|-failure)?+)++ *";
  private static final Pattern TEST_ANNOTATION =
      Pattern.compile("(?m)^ +[\"']?helm\\.sh/hook[\"']?: +[\"']?" + TESTS_ONLY + "[\"']?$");

  private static final Pattern CRDS = Pattern.compile("[^/]+/(?:charts/[^/]+/)*crds/.*");
  private static final String HOOK = "/metadata/annotations/helm.sh~1hook";

  /** As the API server shortens a generateName. */
  private static final int LONGEST_PREFIX = 58;

  private HelmOutput() {}

  /** The objects of a manifest as Helm's record of a release has it. */
  public static List<ObjectNode> objects(String manifest) {
    return parse(List.of(manifest)).objects();
  }

  /** What helm template --output-dir has written. */
  static ChartOutput read(Path folder) throws IOException {
    List<String> files = new ArrayList<>();
    long bytes = 0;
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path file :
          paths
              .filter(Files::isRegularFile)
              .sorted(Comparator.comparingInt(Path::getNameCount).thenComparing(Path::toString))
              .toList()) {
        bytes += Files.size(file);
        if (bytes > Limits.PLUGIN_BYTES) {
          throw new FleetstreamException(
              "it renders more than the limit of %s MiB. Split the source."
                  .formatted(Limits.PLUGIN_BYTES >> 20));
        }
        try {
          files.add(Files.readString(file));
        } catch (CharacterCodingException e) {
          throw new FleetstreamException(
              "the output of %s is not UTF-8 text. Save that file as UTF-8."
                  .formatted(folder.relativize(file).toString().replaceFirst("^chart/", "")));
        }
      }
    }
    return parse(files);
  }

  /** Those under crds/ in a chart and all its subcharts, enabled or not. */
  static List<ObjectNode> crds(byte[] archive) {
    ManifestReader reader = new ManifestReader();
    List<ObjectNode> crds = new ArrayList<>();
    ChartFiles.visit(
        archive,
        (name, content) -> {
          if (CRDS.matcher(name).matches()
              && FilenameUtils.isExtension(name, "yaml", "yml", "json")) {
            crds.addAll(reader.next(name, content));
          }
        });
    return crds;
  }

  // Tests are filtered here, as --skip-tests would also drop a Helm hook that runs on install as
  // well as on test.
  private static ChartOutput parse(List<String> files) {
    Map<String, Integer> generated = new HashMap<>();
    ManifestReader reader = new ManifestReader(object -> name(object, generated));
    List<ObjectNode> crds = new ArrayList<>();
    List<ObjectNode> objects = new ArrayList<>();
    for (String file : files) {
      for (String part : NEXT_TEMPLATE.split(file, -1)) {
        String first = part.lines().findFirst().orElse("");
        String template = first.startsWith(SOURCE) ? first.substring(SOURCE.length()) : "helm";
        try {
          (CRDS.matcher(template).matches() ? crds : objects)
              .addAll(reader.next("the output of " + template, part.getBytes(UTF_8)));
        } catch (FleetstreamException e) {
          // A test need not be fit to apply.
          if (!TEST_ANNOTATION.matcher(part).find()) {
            throw e;
          }
        }
      }
    }
    return new ChartOutput(
        crds,
        objects.stream().filter(object -> !Json.text(object, HOOK).matches(TESTS_ONLY)).toList());
  }

  /**
   * Gives a Helm hook with a generateName a name that is the same in each render. Each run of it
   * replaces the suffix.
   */
  private static void name(ObjectNode object, Map<String, Integer> generated) {
    String prefix = Json.text(object, "/metadata/generateName");
    if (!prefix.isEmpty()
        && Json.text(object, "/metadata/name").isEmpty()
        && !Json.text(object, HOOK).isEmpty()) {
      String start = prefix.substring(0, Math.min(prefix.length(), LONGEST_PREFIX));
      object
          .withObjectProperty("metadata")
          .put("name", start + "%05d".formatted(generated.merge(start, 1, Integer::sum)));
    }
  }
}
