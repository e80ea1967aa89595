package dev.fleetstream.sources.chart;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.remote.SourceUrls;
import java.net.URI;
import java.util.List;

/** A chart in a repository, whatever its version. */
public record ChartName(URI repository, String chart) {
  public ChartName(String repository, String chart) {
    this(SourceUrls.parse(repository, List.of("https", "http", "oci")), chart);
  }

  public ChartName {
    if (!chart.matches("\\w[\\w.-]*(/\\w[\\w.-]*){0,20}")) {
      throw new FleetstreamException(
          "that is not the name of a chart. Give the name that it has in the repository.");
    }
  }

  public boolean isOci() {
    return repository.getScheme().equals("oci");
  }

  /** An address in the repository. It keeps the repository's query, as Helm does. */
  public URI resolve(String path) {
    String query = repository.getRawQuery();
    return URI.create(
        repository.toString().replaceFirst("/*([?#].*)?$", "/")
            + path
            + (query == null ? "" : "?" + query));
  }
}
