package dev.fleetstream.eventsource.hub;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.Futures;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.eventsource.watch.Destination;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.manifest.ManifestReader;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What follows from one generation of a plugin's spec alone.
 *
 * @param inline spec.resources, or why this spec cannot be used
 * @param sealed those of {@link #SEALED} that the spec has, unless they were refused
 */
record PreparedSpec(String generation, Content inline, ObjectNode sealed, List<Use> sources) {
  /** The fields that travel with the spec, and may hold values of Secrets. */
  static final List<String> SEALED = List.of("patches", "hooks");

  private static final String RESOURCES = "spec.resources";

  /** An item of spec.sources. */
  record Use(SourceId id, boolean template) {}

  static String generationOf(JsonNode plugin) {
    return Json.text(plugin, "/metadata/uid") + "/" + plugin.at("/metadata/generation").asLong(0);
  }

  static PreparedSpec of(ObjectNode plugin, Sealing sealing) {
    JsonNode spec = plugin.path("spec");
    List<Use> sources = spec.path("sources").valueStream().map(PreparedSpec::use).toList();
    ObjectNode sealed = Json.object();
    try {
      SEALED.stream()
          .filter(spec::has)
          .forEach(field -> sealed.set(field, seal("spec." + field, spec.path(field), sealing)));
    } catch (FleetstreamException e) {
      return new PreparedSpec(
          generationOf(plugin), new Content.Unreadable(Futures.message(e)), Json.object(), sources);
    }
    return new PreparedSpec(
        generationOf(plugin),
        Content.attempt(() -> inline(spec.path("resources"), sealing)),
        sealed,
        sources);
  }

  List<SourceId> sourceIds() {
    return sources.stream().map(Use::id).distinct().toList();
  }

  /** All of the plugin's objects. No source is parsed after the first problem. */
  Content content(Sources loaded) {
    return Content.attempt(
        () -> {
          Content.Read all = Content.Read.NOTHING.plus(inline.orThrow());
          for (Use use : sources) {
            all = all.plus(loaded.content(use.id(), use.template()).orThrow());
          }
          if (all.objects() == 0 && (!sources.isEmpty() || sealed.path("hooks").isEmpty())) {
            throw new FleetstreamException(
                "the plugin holds no objects; to remove them all, delete it");
          }
          return all;
        });
  }

  private static Use use(JsonNode source) {
    SourceId id =
        source.has("secret")
            ? SourceId.of(SourceId.Kind.Secret, source.path("secret"))
            : SourceId.of(SourceId.Kind.ConfigMap, source.path("configMap"));
    return new Use(id, source.path("template").asBoolean(false));
  }

  private static JsonNode seal(String field, JsonNode patches, Sealing sealing) {
    JsonNode sealed = sealing.sealPatches(field, patches);
    if (!Destination.fits(Json.write(sealed))) {
      throw new FleetstreamException(
          field
              + " exceeds the limit of "
              + (Destination.TEXT_BYTES >> 20)
              + " MiB once it is sealed");
    }
    return sealed;
  }

  private static Content.Read inline(JsonNode resources, Sealing sealing) {
    List<ObjectNode> objects = new ArrayList<>();
    for (int i = 0; i < resources.size(); i++) {
      objects.addAll(
          ManifestReader.read(
              RESOURCES + "[" + i + "]", Json.write(resources.path(i)).getBytes(UTF_8)));
    }
    return new Chunker(sealing, true).cut(RESOURCES, objects);
  }
}
