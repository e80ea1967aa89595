package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.zip.GZIPOutputStream;

/** A plugin on the member "east" whose manifests are the text of a hub ConfigMap. */
record Addon(Fleet fleet, String name) implements AutoCloseable {
  static final String ON_EAST =
      "installStrategy: {type: Selector, clusterSelector: {matchLabels: {region: east}}}\n";

  /** The text of a file in the resource folder "cases". */
  static String input(String file) {
    try (InputStream in = Addon.class.getResourceAsStream("/cases/" + file + ".yaml")) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static byte[] gzip(String text, int times) {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    byte[] bytes = text.getBytes(UTF_8);
    try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
      for (int i = 0; i < times; i++) {
        out.write(bytes);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return packed.toByteArray();
  }

  /** Named for the file, with which it is healthy. */
  static Addon installed(Fleet fleet, String file) {
    return new Addon(fleet, "case-" + file).text(input(file)).spec("").healthy();
  }

  Addon text(String manifests) {
    return bytes(manifests.getBytes(UTF_8));
  }

  Addon bytes(byte[] manifests) {
    fleet.hub.apply(
        "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: fleetstream}, binaryData: {addon.yaml: '%s'}}"
            .formatted(name, Base64.getEncoder().encodeToString(manifests)));
    return this;
  }

  Addon spec(String fields) {
    fleet.plugin(
        name,
        ON_EAST
            + "sources: [{configMap: {namespace: fleetstream, name: "
            + name
            + "}}]\n"
            + fields);
    return this;
  }

  Addon healthy() {
    fleet.awaitHealthy(name);
    return this;
  }

  Addon is(String state, String... words) {
    fleet.awaitState("east", name, state, words);
    return this;
  }

  /** Returns once the objects are gone, which kubectl can tell only by the plugin's finalizer. */
  void remove() {
    eventually()
        .until(
            () ->
                fleet
                    .hub
                    .get("fleetplugin", null, name)
                    .filter(plugin -> plugin.at("/metadata/finalizers").isEmpty())
                    .isEmpty());
    fleet.hub.kubectl("delete", "fleetplugin", name, "--timeout=120s", "--ignore-not-found");
  }

  @Override
  public void close() {
    remove();
  }
}
