package dev.fleetstream.eventsource.hub;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.Futures;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.eventsource.watch.Destination;
import dev.fleetstream.kube.manifest.Ciphertext;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.Source;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.template.SecretCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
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

  static final String RESOURCES = "spec.resources";

  /** An item of spec.sources. */
  sealed interface Use permits OnHub, Remote {}

  record OnHub(SourceId id, boolean template) implements Use {}

  /** An annotation can change what a spec means, and does not raise the generation. */
  static String generationOf(JsonNode plugin) {
    JsonNode annotations = plugin.at("/metadata/annotations");
    return String.join(
        "/",
        Json.text(plugin, "/metadata/uid"),
        Json.text(plugin, "/metadata/generation"),
        annotations.path(WellKnownKeys.ENCRYPTED).asString(""),
        Sha256.of(annotations.path(WellKnownKeys.LAST_APPLIED).asString("")));
  }

  static PreparedSpec of(ObjectNode plugin, Sealing sealing) {
    JsonNode spec = plugin.path("spec");
    List<Use> sources = uses(Json.text(plugin, "/metadata/name"), spec);
    ObjectNode sealed = Json.object();
    try {
      ObjectNode written = Json.object().set("spec", spec);
      // Not kubectl's copy of the spec, which may be outdated.
      written
          .withObject("/metadata/annotations")
          .put(
              WellKnownKeys.ENCRYPTED,
              plugin.at("/metadata/annotations").path(WellKnownKeys.ENCRYPTED).asString(""));
      Optional<String> encrypted = Ciphertext.problem(written);
      if (encrypted.isPresent()) {
        throw new FleetstreamException(encrypted.get());
      }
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

  /** For a spec from the log, whose patches and hooks are sealed already. */
  static PreparedSpec ofSealed(String plugin, ObjectNode spec, Content inline) {
    return new PreparedSpec("", inline, spec.deepCopy().retain(SEALED), uses(plugin, spec));
  }

  List<SourceId> sourceIds() {
    return sources.stream()
        .filter(OnHub.class::isInstance)
        .map(use -> ((OnHub) use).id())
        .distinct()
        .toList();
  }

  List<Remote> remotes() {
    return sources.stream().filter(Remote.class::isInstance).map(Remote.class::cast).toList();
  }

  /** All of the plugin's objects. No source is parsed after the first problem. */
  Content content(
      BiFunction<SourceId, Boolean, Content> loaded, Function<Remote, Content> fetched) {
    return Content.attempt(
        () -> {
          Content.Read all = Content.Read.NOTHING.plus(inline.orThrow());
          for (Use use : sources) {
            Content content =
                use instanceof OnHub source
                    ? loaded.apply(source.id(), source.template())
                    : fetched.apply((Remote) use);
            if (content instanceof Content.Unreadable) {
              return content;
            }
            all = all.plus(content.orThrow());
          }
          if (all.objects() == 0
              && all.charts().isEmpty()
              && (!sources.isEmpty() || sealed.path("hooks").isEmpty())) {
            throw new FleetstreamException(
                "the plugin holds no objects; to remove them all, delete it");
          }
          return all;
        });
  }

  /** The arguments of each distinct call of secret(), in the objects, patches and hooks. */
  List<String> secretCalls(Content.Read content) {
    return Stream.concat(content.secretCalls().stream(), SecretCall.in(sealed))
        .distinct()
        .sorted()
        .toList();
  }

  /** Whether the plugin's revisions or renders depend on the sealing key. */
  boolean seals(Content.Read content) {
    return !content.charts().isEmpty()
        || !secretCalls(content).isEmpty()
        || Stream.concat(
                Stream.of(Json.write(sealed)),
                content.pieces().stream().map(Content.Piece::objects))
            .anyMatch(text -> text.contains("{{sealed"));
  }

  private static List<Use> uses(String plugin, JsonNode spec) {
    return spec.path("sources").valueStream().map(source -> use(plugin, source)).toList();
  }

  private static Use use(String plugin, JsonNode source) {
    if (!source.has("secret") && !source.has("configMap")) {
      return new Remote(plugin, Json.bind(source, Source.class));
    }
    SourceId id =
        source.has("secret")
            ? SourceId.of(SourceId.Kind.Secret, source.path("secret"))
            : SourceId.of(SourceId.Kind.ConfigMap, source.path("configMap"));
    return new OnHub(id, source.path("template").asBoolean(false));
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
