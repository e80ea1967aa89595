package dev.fleetstream.sources.chart;

import dev.fleetstream.schemas.FleetstreamException;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.io.FilenameUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/**
 * Looks at what a chart's values.schema.json files refer to. Helm loads a reference from the host's
 * disk if it is a file or is relative, and a schema from the web may refer to such a file in turn.
 */
final class SchemaReferences {
  private static final JsonMapper JSON = new JsonMapper();
  private static final Set<String> REFERENCES =
      Set.of("$ref", "$dynamicRef", "$recursiveRef", "$schema");
  private static final Pattern BUILT_IN =
      Pattern.compile(
          "https?://json-schema\\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?");
  private static final Pattern REMOTE = Pattern.compile("(?i)https?://|urn:");
  private static final Pattern FILE = Pattern.compile("(?i)\\s*file:");

  private boolean remote;

  /** If so, Helm must not load the schemas at all. */
  boolean areRemote() {
    return remote;
  }

  void check(String name, byte[] content) {
    if (!FilenameUtils.getName(name).equals("values.schema.json")) {
      return;
    }
    boolean remoteBase = false;
    boolean relative = false;
    // Tokens rather than a tree, so that a repeated key hides nothing.
    try (JsonParser parser = JSON.createParser(content)) {
      while (parser.nextToken() != null) {
        String key = parser.currentName();
        if (parser.currentToken() != JsonToken.VALUE_STRING || key == null) {
          continue;
        }
        String target = parser.getString();
        boolean isId = key.equals("$id") || key.equals("id");
        if ((isId || REFERENCES.contains(key)) && FILE.matcher(target).lookingAt()) {
          throw local(name);
        }
        boolean onTheWeb = REMOTE.matcher(target).lookingAt();
        remoteBase |= isId && onTheWeb;
        if (REFERENCES.contains(key) && !isInternal(target)) {
          remote = true;
          relative |= !onTheWeb;
        }
      }
    } catch (JacksonException e) {
      throw new FleetstreamException(name + " is not valid JSON. Fix the chart.");
    }
    if (relative && !remoteBase) {
      throw local(name);
    }
  }

  private static boolean isInternal(String target) {
    return target.isEmpty() || target.startsWith("#") || BUILT_IN.matcher(target).matches();
  }

  private static FleetstreamException local(String name) {
    return new FleetstreamException(
        name
            + " refers to a file, which Helm would read from this host. Put its content in $defs.");
  }
}
