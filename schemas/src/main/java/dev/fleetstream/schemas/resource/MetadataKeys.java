package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Picks labels and annotations by their keys. */
public record MetadataKeys(
    @JsonPropertyDescription(
            "Keys of labels. * stands for any text, but never matches other tools' tracking keys.")
        @Nullable List<String> labels,
    @JsonPropertyDescription("Keys of annotations, likewise.")
        @Nullable List<String> annotations) {}
