package dev.fleetstream.sources.preview;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Source;
import dev.fleetstream.schemas.template.SecretCall;
import dev.fleetstream.sources.content.RemoteSource;
import dev.fleetstream.sources.content.SourceContent;
import dev.fleetstream.sources.git.RemoteInputs;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A plugin's content as the log has it, from which a preview takes the sources that are unchanged.
 */
record RecordedContent(HubChange change, List<SourceContent.SealedChunk> chunks) {
  /** {@code chunkText} gives a chunk's objects by its hash. */
  static RecordedContent of(HubChange change, Function<String, Optional<String>> chunkText) {
    return new RecordedContent(
        change,
        Stream.ofNullable(change.getContent())
            .flatMap(List::stream)
            .flatMap(
                part ->
                    chunkText
                        .apply(part.getHash())
                        .map(objects -> new SourceContent.SealedChunk(part, objects))
                        .stream())
            .toList());
  }

  Set<String> texts() {
    return chunks.stream().map(SourceContent.SealedChunk::objects).collect(Collectors.toSet());
  }

  /** The part that came from this source. If the source is unchanged, that saves a fetch. */
  Optional<SourceContent.Loaded> find(RemoteSource remote) {
    Source.Helm helm = remote.source().helm();
    if (helm != null) {
      return change.getCharts().stream()
          .filter(
              chart ->
                  chart.getVersion().getRepository().equals(helm.repository())
                      && chart.getVersion().getName().equals(helm.chart())
                      && chart
                          .getRelease()
                          .equals(requireNonNullElse(helm.releaseName(), remote.plugin())))
          .findFirst()
          .map(SourceContent.Loaded::ofChart);
    }
    return Optional.of(select(part -> part.getOrigin().equals(remote.origin())))
        .filter(read -> read.objects() > 0)
        .map(
            read ->
                remote.source().git() == null || change.getCommit() == null
                    ? read
                    : read.at(change.getCommit(), RemoteInputs.NONE));
  }

  SourceContent.Loaded select(Predicate<ContentPart> which) {
    SourceContent.Loaded all = SourceContent.Loaded.NOTHING;
    for (SourceContent.SealedChunk chunk : chunks) {
      if (which.test(chunk.part())) {
        JsonNode objects = Json.parse(chunk.objects());
        all =
            all.plus(
                new SourceContent.Loaded(
                    List.of(chunk),
                    objects.size(),
                    chunk.objects().length(),
                    chunk.part().getTemplate() ? SecretCall.in(objects).toList() : List.of()));
      }
    }
    return all;
  }
}
