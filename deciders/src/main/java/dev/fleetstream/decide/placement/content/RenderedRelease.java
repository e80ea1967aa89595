package dev.fleetstream.decide.placement.content;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.HelmRelease;
import dev.fleetstream.avro.state.ChartRender;
import dev.fleetstream.avro.state.SentRelease;
import java.util.List;

/**
 * A Helm release whose render has finished, so that it can be sent.
 *
 * @param count how many distinct inputs the Helm release has had on the cluster, these included
 */
public record RenderedRelease(HelmRelease release, int count, ChartRender render) {
  public List<ContentPart> content() {
    return requireNonNull(render.getContent());
  }

  /** What the binding keeps of it. */
  public SentRelease sentAt(int revision) {
    return new SentRelease(release.getStamp(), count, revision, renderId());
  }

  String renderId() {
    return render.getRequest().getId();
  }
}
