package dev.fleetstream.sources;

import dev.fleetstream.schemas.FleetstreamException;
import java.net.URI;
import java.util.List;

/** A chart in a repository, whatever its version. */
record ChartName(URI repository, String chart) {
  ChartName(String repository, String chart) {
    this(Addresses.parse(repository, List.of("https", "http", "oci")), chart);
  }

  ChartName {
    if (!chart.matches("\\w[\\w.-]*(/\\w[\\w.-]*){0,20}")) {
      throw new FleetstreamException(
          "that is not the name of a chart. Give the name that it has in the repository.");
    }
  }

  boolean isOci() {
    return repository.getScheme().equals("oci");
  }

  /** An address in the repository. It keeps the repository's query, as Helm does. */
  URI resolve(String path) {
    String query = repository.getRawQuery();
    return URI.create(
        repository.toString().replaceFirst("/*([?#].*)?$", "/")
            + path
            + (query == null ? "" : "?" + query));
  }
}
