package dev.fleetstream.applier.actions;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.kube.handover.HelmHandover;
import dev.fleetstream.kube.helm.HelmStorage;
import dev.fleetstream.kube.helm.HelmValues;
import dev.fleetstream.kube.manifest.ManifestWriter;
import dev.fleetstream.schemas.json.Json;
import java.time.Instant;
import java.util.Base64;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A Helm release as Helm 3 and 4 store it. It has Secret values in the clear. */
record HelmReleaseRecord(ObjectNode release) {
  static final String DEPLOYED = "deployed";
  private static final String HOOK = "helm.sh/hook";

  /** Empty if the Secret holds no record that can be read. */
  static Optional<HelmReleaseRecord> in(JsonNode secret) {
    return HelmStorage.decode(secret).map(HelmReleaseRecord::new);
  }

  static HelmReleaseRecord of(
      HelmHandover handover,
      String namespace,
      int revision,
      String firstDeployed,
      Sealing sealing) {
    ObjectNode release =
        Json.object()
            .put("name", handover.name())
            .put("namespace", namespace)
            .put("version", revision)
            // Helm 4 goes on as the last revision did. Helm 3 ignores this.
            .put("apply_method", handover.clientSide() ? "csa" : "ssa");
    String now = Instant.now().toString();
    release
        .putObject("info")
        .put("first_deployed", firstDeployed.isEmpty() ? now : firstDeployed)
        .put("last_deployed", now)
        .put("status", DEPLOYED)
        .put("description", description(handover));
    // An upgrade with --reuse-values takes these default values in place of the new chart's.
    ObjectNode chart =
        handover.chartDefaults() == null
            ? Json.object()
            : sealing.openJson(handover.chartDefaults());
    release.set("chart", chart);
    chart
        .withObjectProperty("metadata")
        .put("apiVersion", "v2")
        .put("name", handover.chart())
        .put("version", handover.version());
    release.set(
        "config", HelmValues.with(handover.values(), sealing.openValues(handover.secretValues())));
    StringBuilder manifest = new StringBuilder();
    ArrayNode hooks = release.putArray("hooks");
    for (ObjectNode sealed : handover.objects()) {
      ObjectNode object = opened(sealed, sealing);
      String path =
          "%s/templates/%s-%s.yaml"
              .formatted(
                  handover.chart(),
                  Json.text(object, "/kind").toLowerCase(Locale.ROOT),
                  Json.text(object, "/metadata/name"));
      if (object.at("/metadata/annotations").has(HOOK)) {
        if (hasGeneratedName(object)) {
          // Each run is to get a name of its own, which a server-side apply cannot ask for.
          object.withObjectProperty("metadata").remove("name");
          release.put("apply_method", "csa");
        }
        hooks.add(hook(object, path));
      } else {
        manifest
            .append("---\n# Source: ")
            .append(path)
            .append('\n')
            .append(ManifestWriter.write(object));
      }
    }
    return new HelmReleaseRecord(release.put("manifest", manifest.toString()));
  }

  boolean isOf(HelmHandover handover) {
    return Json.text(release, "/info/description").equals(description(handover));
  }

  String firstDeployed() {
    return Json.text(release, "/info/first_deployed");
  }

  HelmReleaseRecord withStatus(String status) {
    ObjectNode changed = release.deepCopy();
    changed.withObjectProperty("info").put("status", status);
    return new HelmReleaseRecord(changed);
  }

  String encoded() {
    return HelmStorage.encode(release);
  }

  @Override
  public String toString() {
    return "the Helm release " + Json.text(release, "/name");
  }

  /**
   * Identifies our record. The description is the only field that Helm neither overwrites nor
   * copies to a later revision.
   */
  private static String description(HelmHandover handover) {
    return "Handed over by Fleetstream (" + handover.id() + ")";
  }

  /**
   * Opens a Secret, and keeps its stringData apart. If that were folded into data, Helm 3's next
   * upgrade would remove all of data, including others' keys.
   */
  private static ObjectNode opened(ObjectNode sealed, Sealing sealing) {
    ObjectNode object = sealing.open(sealed).object();
    if (!object.has("stringData") && object.get("data") instanceof ObjectNode data) {
      for (String key : sealed.path("stringData").propertyNames()) {
        object
            .withObjectProperty("stringData")
            .put(key, new String(Base64.getDecoder().decode(data.remove(key).asString()), UTF_8));
      }
      if (data.isEmpty()) {
        object.remove("data");
      }
    }
    return object;
  }

  /**
   * Whether the render made up the name, by adding five characters to generateName as a server
   * would.
   */
  private static boolean hasGeneratedName(ObjectNode hook) {
    String prefix = Json.text(hook, "/metadata/generateName");
    String name = Json.text(hook, "/metadata/name");
    return !prefix.isEmpty()
        && name.length() > 5
        && prefix.startsWith(name.substring(0, name.length() - 5));
  }

  private static ObjectNode hook(ObjectNode object, String path) {
    JsonNode annotations = object.at("/metadata/annotations");
    String weight = annotations.path("helm.sh/hook-weight").asString("").strip();
    ObjectNode hook =
        Json.object()
            .put("name", Json.text(object, "/metadata/name"))
            .put("kind", Json.text(object, "/kind"))
            .put("path", path)
            .put("manifest", ManifestWriter.write(object))
            .put("weight", weight.matches("[-+]?\\d{1,9}") ? Integer.parseInt(weight) : 0);
    hook.set("events", words(annotations.path(HOOK)));
    return hook.set("delete_policies", words(annotations.path("helm.sh/hook-delete-policy")));
  }

  private static JsonNode words(JsonNode annotation) {
    return Json.tree(
        Stream.of(annotation.asString("").toLowerCase(Locale.ROOT).split(",", -1))
            .map(String::strip)
            .filter(word -> !word.isEmpty())
            .toList());
  }
}
