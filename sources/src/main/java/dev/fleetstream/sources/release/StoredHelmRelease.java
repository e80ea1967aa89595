package dev.fleetstream.sources.release;

import dev.fleetstream.kube.helm.HelmStorage;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.helm.HelmOutput;
import dev.fleetstream.sources.helm.ReleaseInputs;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What Helm keeps of a release in a Secret.
 *
 * @param version the last revision's number, even if that one failed
 * @param objects including those of Helm hooks
 */
record StoredHelmRelease(
    int version, String chart, String chartVersion, JsonNode values, List<ObjectNode> objects) {
  static StoredHelmRelease read(JsonNode secret, int version) {
    JsonNode release =
        HelmStorage.decode(secret)
            .orElseThrow(
                () ->
                    new FleetstreamException(
                        "Helm's record of the release, the Secret %s, cannot be read. See what helm history says of it"
                            .formatted(Json.text(secret, "/metadata/name"))));
    StringBuilder manifest =
        new StringBuilder(Json.text(release, "/manifest").stripTrailing()).append("\n");
    release
        .path("hooks")
        .forEach(
            hook ->
                manifest.append(
                    "---\n# Source: %s\n%s\n"
                        .formatted(Json.text(hook, "/path"), Json.text(hook, "/manifest"))));
    return new StoredHelmRelease(
        version,
        Json.text(release, "/chart/metadata/name"),
        Json.text(release, "/chart/metadata/version"),
        release.path("config").isObject() ? release.path("config") : Json.object(),
        HelmOutput.objects(manifest.toString()));
  }

  boolean isOf(ReleaseInputs inputs) {
    return chart.equals(inputs.chart())
        && chartVersion.equals(inputs.version())
        && Json.write(values).equals(Json.write(inputs.allValues()));
  }

  @Override
  public String toString() {
    return "HelmRecord[%s %s, revision %s]".formatted(chart, chartVersion, version);
  }
}
