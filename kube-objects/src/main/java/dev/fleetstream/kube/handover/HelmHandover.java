package dev.fleetstream.kube.handover;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * The body of a command that writes Helm's record of a release.
 *
 * @param id tells the record of this handover from all others
 * @param revision the least number that the record may have
 * @param chartDefaults sealed; null if they are not known
 * @param secretValues sealed, by their paths in the values
 * @param objects the release's manifests and its hooks, with Secret values sealed
 * @param clientSide some manifest has what a server-side apply refuses
 */
public record HelmHandover(
    String id,
    String name,
    int revision,
    String chart,
    String version,
    @Nullable String chartDefaults,
    ObjectNode values,
    Map<String, String> secretValues,
    List<ObjectNode> objects,
    boolean clientSide) {
  /** The name of the release's Secrets, less their revisions. */
  public static String secretName(String release) {
    return "sh.helm.release.v1." + release;
  }

  public HelmHandover with(List<ObjectNode> more, boolean clientSide) {
    return new HelmHandover(
        id,
        name,
        revision,
        chart,
        version,
        chartDefaults,
        values,
        secretValues,
        Stream.concat(objects.stream(), more.stream()).toList(),
        clientSide);
  }
}
