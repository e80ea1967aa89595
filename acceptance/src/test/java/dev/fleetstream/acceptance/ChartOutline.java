package dev.fleetstream.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.json.Json;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What {@code helm template} tells of a chart: its hooks, and where it generates values. */
final class ChartOutline {
  /**
   * One of the chart's objects.
   *
   * @param name its generateName, if it has no name
   */
  record Template(String kind, String name, boolean generatesName, boolean hook) {
    private boolean matches(String resource, String objectName) {
      String singular = kind.toLowerCase(Locale.ROOT);
      return resource.matches(singular + "(e?s)?|" + singular.replaceFirst("y$", "ies"))
          && (generatesName
              // The audit record of a create has no name yet.
              ? objectName.isEmpty() || objectName.startsWith(name)
              : objectName.equals(name));
    }
  }

  private final Map<Template, Set<String>> generated = new HashMap<>();

  ChartOutline(ComparedChart chart, Chart helm) {
    for (ReleaseStep step : List.of(ReleaseStep.INSTALL, ReleaseStep.UPGRADE)) {
      Map<Template, JsonNode> second = render(chart, helm, step);
      render(chart, helm, step)
          .forEach(
              (template, first) -> {
                Set<String> places = generated.computeIfAbsent(template, it -> new HashSet<>());
                Difference.between(template.name(), first, second.getOrDefault(template, first))
                    .forEach(
                        each -> places.add(each.place().replaceFirst("^/stringData/", "/data/")));
              });
    }
  }

  Optional<Template> find(String resource, String name) {
    return generated.keySet().stream().filter(each -> each.matches(resource, name)).findFirst();
  }

  boolean generatesNames() {
    return generated.keySet().stream().anyMatch(Template::generatesName);
  }

  /** The JSON pointers at which two renders of equal inputs differ. */
  Set<String> generatedIn(Template template) {
    return generated.getOrDefault(template, Set.of());
  }

  private static Map<Template, JsonNode> render(ComparedChart chart, Chart helm, ReleaseStep step) {
    String output =
        helm.helm(
                "template",
                chart.name(),
                chart.source().toString(),
                "--include-crds",
                "--kube-version=1.34.0",
                "--values=" + chart.valuesFile(step))
            .succeeded()
            .out();
    Map<Template, JsonNode> objects = new HashMap<>();
    new ManifestReader(ChartOutline::name)
        .next(chart.name(), output.getBytes(UTF_8))
        .forEach(
            object ->
                objects.put(
                    new Template(
                        Json.text(object, "/kind"),
                        Json.text(object, "/metadata/name"),
                        object.path("metadata").has("generateName"),
                        object.at("/metadata/annotations").has("helm.sh/hook")),
                    object));
    return objects;
  }

  private static void name(ObjectNode object) {
    object.withObjectProperty("metadata").putIfAbsent("name", object.at("/metadata/generateName"));
  }
}
