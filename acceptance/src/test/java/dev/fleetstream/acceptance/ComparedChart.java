package dev.fleetstream.acceptance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A chart with two sets of values. Its release and its namespace have its name.
 *
 * @param source a chart's folder or archive, beside which lie NAME.yaml and NAME.upgrade.yaml
 */
record ComparedChart(String name, Path source) {
  Path valuesFile(ReleaseStep step) {
    return source.resolveSibling(name + (step == ReleaseStep.UPGRADE ? ".upgrade.yaml" : ".yaml"));
  }

  String values(ReleaseStep step) {
    try {
      return Files.readString(valuesFile(step));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
