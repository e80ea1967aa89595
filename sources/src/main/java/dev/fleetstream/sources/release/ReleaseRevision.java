package dev.fleetstream.sources.release;

import dev.fleetstream.sources.helm.ChartOutput;
import dev.fleetstream.sources.helm.ReleaseInputs;
import java.util.List;
import java.util.function.Supplier;
import tools.jackson.databind.node.ObjectNode;

/**
 * One revision of a Helm release on one cluster.
 *
 * @param number as Helm counts
 * @param stamp identifies the chart and the values
 * @param inputs after a rollback, their revision is the one that was returned to
 * @param inherited it has come from a render that clusters shared, where lookup found nothing. So
 *     its generated values last through one more revision
 */
public record ReleaseRevision(
    int number,
    String stamp,
    ReleaseInputs inputs,
    boolean inherited,
    Supplier<ChartOutput> output) {
  static ReleaseRevision of(int number, String stamp, ReleaseInputs inputs, ChartOutput output) {
    return new ReleaseRevision(number, stamp, inputs, false, () -> output);
  }

  ReleaseRevision inherited(boolean is) {
    return new ReleaseRevision(number, stamp, inputs, is, output);
  }

  List<ObjectNode> objects() {
    return output.get().objects();
  }
}
