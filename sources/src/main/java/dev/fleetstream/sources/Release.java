package dev.fleetstream.sources;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * All that a render depends on.
 *
 * @param version as in {@link ChartInfo}, like {@code digest}
 * @param secretValues texts that are laid over the values, by dotted path; {@code \.} is a dot
 *     within a key
 * @param kubeVersion null for the one that Helm was built with
 * @param apis Helm adds the built-in group versions that it knows, served or not
 */
public record Release(
    String repository,
    String chart,
    String version,
    String digest,
    String name,
    String namespace,
    ObjectNode values,
    Map<String, String> secretValues,
    @Nullable String kubeVersion,
    List<String> apis) {
  @Override
  public String toString() {
    return "Release[%s/%s of %s %s]".formatted(namespace, name, chart, version);
  }
}
