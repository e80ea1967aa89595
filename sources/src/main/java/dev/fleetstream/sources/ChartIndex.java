package dev.fleetstream.sources;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.dataformat.yaml.YAMLFactory;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Reads the versions of one chart from an index.yaml, without a tree of all the others. */
final class ChartIndex {
  static final int LIMIT_BYTES = 4 * Limits.PLUGIN_BYTES;

  private static final YAMLMapper YAML =
      YAMLMapper.builder(
              YAMLFactory.builder()
                  .loadSettings(LoadSettings.builder().setCodePointLimit(LIMIT_BYTES).build())
                  .build())
          .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  record Entry(String version, String digest, String url) {}

  private record Listed(
      @Nullable String version, @Nullable String digest, @Nullable List<@Nullable String> urls) {}

  private ChartIndex() {}

  static List<Entry> entries(byte[] index, String chart) {
    List<Entry> entries = new ArrayList<>();
    try (JsonParser parser = YAML.createParser(index)) {
      if (parser.nextToken() != JsonToken.START_OBJECT || !advanceTo(parser, "entries")) {
        throw notAnIndex();
      }
      if (parser.isExpectedStartObjectToken()
          && advanceTo(parser, chart)
          && parser.isExpectedStartArrayToken()) {
        for (Listed listed : parser.readValueAs(Listed[].class)) {
          if (listed != null && listed.version() != null && listed.urls() != null) {
            String version = listed.version();
            String digest = Objects.toString(listed.digest(), "");
            listed.urls().stream()
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresent(url -> entries.add(new Entry(version, digest, url)));
          }
        }
      }
    } catch (JacksonException e) {
      throw notAnIndex();
    }
    if (entries.isEmpty()) {
      throw new FleetstreamException("the repository has no such chart. Check its name.");
    }
    return entries;
  }

  /** Leaves the parser at the value of a key of the current map. */
  private static boolean advanceTo(JsonParser parser, String key) {
    while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
      boolean found = key.equals(parser.currentName());
      parser.nextToken();
      if (found) {
        return true;
      }
      parser.skipChildren();
    }
    return false;
  }

  private static FleetstreamException notAnIndex() {
    return new FleetstreamException(
        "index.yaml is not the index of a chart repository. Give the address that helm repo add takes.");
  }
}
