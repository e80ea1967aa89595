package dev.fleetstream.sources.chart;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fleetstream.schemas.template.HelmTemplates;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/**
 * Gathers, from the text of a chart's files, which facts of a cluster and of its Helm release it
 * can see.
 */
final class CapabilityUse {
  private static final Pattern VERSION =
      Pattern.compile("KubeVersion|\\.Capabilities\\b(?!\\.\\w)|\"Capabilities\\\\?\"");

  // A template within a quoted value has its quotes escaped.
  private static final Pattern API_VERSIONS =
      Pattern.compile("APIVersions(?:\\.Has\\s+\\\\?[\"`]([\\w./-]+)\\\\?[\"`])?");
  private static final Pattern GROUP_VERSION =
      Pattern.compile(
          "(?<![\\w.-])(?:([a-z][a-z0-9.-]*+)/v\\d+(?:(?:alpha|beta)\\d+)?|(?<!/)v1)(?![\\w-]|\\.\\d)");

  private final SortedSet<String> apis = new TreeSet<>();
  private final SortedSet<String> groups = new TreeSet<>();
  private boolean readsVersion;
  private boolean computesApis;
  private boolean perCluster;
  private boolean readsAllApis;
  private boolean smallRandomValues;

  /** Any file may be a template, through tpl and .Files, but a README only talks about them. */
  void scan(String name, byte[] content) {
    if (name.endsWith(".md") && !name.contains("/templates/")) {
      return;
    }
    String text = new String(content, ISO_8859_1);
    perCluster |= HelmTemplates.dependsOnCluster(text);
    smallRandomValues |= HelmTemplates.hasSmallRandomValues(text);
    readsAllApis |= HelmTemplates.readsUnnamedApis(text);
    readsVersion |=
        VERSION.matcher(text).find()
            || (name.endsWith("/Chart.yaml") && text.contains("kubeVersion"));
    for (Matcher use = API_VERSIONS.matcher(text); use.find(); ) {
      if (use.group(1) == null) {
        computesApis = true;
      } else {
        apis.add(use.group(1));
      }
    }
    GROUP_VERSION
        .matcher(text)
        .results()
        .forEach(api -> groups.add(Objects.toString(api.group(1), "")));
  }

  ChartInfo info(String version, String digest, ObjectNode defaults) {
    return new ChartInfo(
        version,
        digest,
        readsVersion,
        List.copyOf(apis),
        computesApis ? List.copyOf(groups) : List.of(),
        perCluster,
        readsAllApis,
        smallRandomValues,
        defaults);
  }
}
