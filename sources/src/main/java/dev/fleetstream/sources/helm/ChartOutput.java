package dev.fleetstream.sources.helm;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a chart renders, less its tests.
 *
 * @param crds those of its crds/ folders
 * @param objects all else, Helm hooks included
 */
public record ChartOutput(List<ObjectNode> crds, List<ObjectNode> objects) {
  public ChartOutput withObjects(List<ObjectNode> others) {
    return new ChartOutput(crds, others);
  }

  @Override
  public String toString() {
    return "ChartOutput[%s objects]".formatted(crds.size() + objects.size());
  }
}
