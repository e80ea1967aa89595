package dev.fleetstream.schemas.revision;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Chart;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.Edition;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Tells a plugin's content, which goes through the waves, from its controls, which do not. */
public final class RevisionSpecs {
  /** The fields of a spec that decide what is rendered, besides its objects and charts. */
  public static final List<String> CONTENT_FIELDS =
      List.of("namespace", "parameters", "overrides", "patches", "images", "hooks");

  private RevisionSpecs() {}

  /** For a change that has its content. */
  public static Edition of(HubChange change, JsonNode spec) {
    List<ContentPart> content = requireNonNull(change.getContent());
    ObjectNode recipe = ((ObjectNode) spec).deepCopy().retain(CONTENT_FIELDS);
    ObjectNode whole = recipe.deepCopy();
    ArrayNode parts = whole.putArray("content");
    content.forEach(part -> parts.add(part.getHash()).add(part.getTemplate()));
    for (Chart chart : change.getCharts()) {
      parts
          .add(chart.getVersion().getDigest())
          .add(chart.getRelease())
          .add(Json.parse(chart.getValues()))
          .add(Json.tree(chart.getValuesFrom()));
    }
    return new Edition(
        change.getName(),
        Sha256.of(whole).substring(0, 16),
        Json.write(recipe),
        content,
        change.getCharts(),
        change.getSecrets());
  }

  /** The controls of a spec with the recipe of an edition. */
  public static ObjectNode specWith(String spec, Edition edition) {
    return Json.parseObject(spec)
        .remove(CONTENT_FIELDS)
        .setAll(Json.parseObject(edition.getRecipe()));
  }
}
