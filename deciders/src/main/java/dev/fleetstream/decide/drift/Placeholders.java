package dev.fleetstream.decide.drift;

import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.objects.SecretTokens;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** The values that a manifest leaves empty for someone else to fill. */
public final class Placeholders {
  private static final String BUNDLE = "caBundle";

  private Placeholders() {}

  /** The empty values of a Secret or ConfigMap, and the empty CA bundles of any other kind. */
  public static List<JsonPointer> in(JsonNode manifest) {
    List<JsonPointer> found = new ArrayList<>();
    if (!isCore(manifest, "Secret") && !isCore(manifest, "ConfigMap")) {
      findBundles(manifest, JsonPointer.empty(), found);
      return found;
    }
    for (String map : List.of("data", "binaryData", "stringData")) {
      JsonPointer stored = JsonPointer.compile(map.equals("binaryData") ? "/binaryData" : "/data");
      for (String key : manifest.path(map).propertyNames()) {
        JsonNode value = manifest.path(map).get(key);
        boolean overridden = map.equals("data") && manifest.path("stringData").has(key);
        if (!overridden && (value.isNull() || SecretTokens.isEmpty(value))) {
          found.add(stored.appendProperty(key));
        }
      }
    }
    return found;
  }

  /** A ConfigMap's value that was set with kubectl is an edit by hand, and so drift. */
  static boolean mayStay(JsonNode live, JsonPointer field) {
    return !isCore(live, "ConfigMap")
        || FieldHolders.of(live, field).stream()
            .noneMatch(holder -> holder.manager().startsWith("kubectl"));
  }

  /** Where an injector puts the bundles that rendering has taken out, or the author left out. */
  public static List<String> absentBundles(JsonNode manifest) {
    List<String> holders =
        switch (Json.text(manifest, "/kind")) {
          case "CustomResourceDefinition" -> List.of("/spec/conversion/webhook/clientConfig");
          case "APIService" -> manifest.at("/spec").has("service") ? List.of("/spec") : List.of();
          case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration" ->
              IntStream.range(0, manifest.path("webhooks").size())
                  .mapToObj(i -> "/webhooks/" + i + "/clientConfig")
                  .toList();
          default -> List.of();
        };
    return holders.stream()
        .filter(holder -> manifest.at(holder).isObject() && !manifest.at(holder).has(BUNDLE))
        .filter(holder -> !manifest.at(holder + "/insecureSkipTLSVerify").asBoolean(false))
        .map(holder -> holder + "/" + BUNDLE)
        .toList();
  }

  static boolean isCore(JsonNode object, String kind) {
    return Json.text(object, "/kind").equals(kind) && Json.text(object, "/apiVersion").equals("v1");
  }

  private static void findBundles(JsonNode node, JsonPointer path, List<JsonPointer> found) {
    for (int i = 0; node.isArray() && i < node.size(); i++) {
      if (node.get(i).isContainer()) {
        findBundles(node.get(i), path.appendIndex(i), found);
      }
    }
    for (String key : node.propertyNames()) {
      JsonNode value = node.get(key);
      if (value.isContainer()) {
        findBundles(value, path.appendProperty(key), found);
      } else if (key.equals(BUNDLE) && value.asString("").isEmpty()) {
        found.add(path.appendProperty(key));
      }
    }
  }
}
