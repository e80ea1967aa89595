package dev.fleetstream.cli.demo;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** The files of examples/fleet, which the build copies into the jar. */
final class ExampleFleet {
  static final List<String> MEMBERS = List.of("east", "west");
  static final List<String> PLUGINS = List.of("backup", "gateway", "log-agent");
  static final List<String> FILES =
      Stream.concat(PLUGINS.stream(), Stream.of("clusters")).map(name -> name + ".yaml").toList();

  private ExampleFleet() {}

  static void applyTo(BlockingClient hub) {
    for (String file : FILES) {
      for (ObjectNode object : read("examples/fleet/" + file)) {
        if (FleetKind.of(Json.text(object, "/kind")).isPresent()) {
          // In a folder that is used again, a pause from the last visit would stall the tour.
          object.withObjectProperty("spec").put("paused", false);
        }
        hub.apply(
            FleetKind.of(Json.text(object, "/kind")).map(ApiPath::of).orElse(ApiPath.CONFIG_MAPS),
            object);
      }
    }
  }

  private static List<ObjectNode> read(String file) {
    try (InputStream text =
        requireNonNull(ExampleFleet.class.getResourceAsStream("/" + file), file)) {
      return ManifestReader.read(file, text.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
