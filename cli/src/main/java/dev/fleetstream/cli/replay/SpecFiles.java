package dev.fleetstream.cli.replay;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.options.MemberOptions;
import dev.fleetstream.cli.options.Names;
import dev.fleetstream.cli.plugin.ManifestFiles;
import dev.fleetstream.cli.shell.SourcePrograms;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.history.whatif.Proposal;
import dev.fleetstream.history.whatif.WhatIfResult;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.sources.preview.PluginPreview;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The FleetClusters, FleetPlugins and sources that a user proposes. */
record SpecFiles(Map<String, ObjectNode> resources, PluginPreview drafts)
    implements Proposal.Reader, AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  static SpecFiles read(
      List<Path> paths,
      boolean recursive,
      HubOptions hub,
      MemberOptions members,
      Terminal terminal) {
    Map<String, ObjectNode> resources = new TreeMap<>();
    List<ObjectNode> sources = new ArrayList<>();
    Map<FleetKind, SpecValidator> validators = new EnumMap<>(FleetKind.class);
    ManifestFiles files = new ManifestFiles(terminal, recursive, "");
    for (ObjectNode object : files.read(paths)) {
      String name = files.originOf(object) + ": " + ObjectRefs.describe(ObjectRefs.of(object));
      String kind = Json.text(object, "/kind");
      String apiVersion = Json.text(object, "/apiVersion");
      if (apiVersion.equals(FleetKind.API_VERSION) && FleetKind.of(kind).isPresent()) {
        List<String> violations =
            validators
                .computeIfAbsent(FleetKind.of(kind).orElseThrow(), SpecValidator::new)
                .admit(object);
        if (!violations.isEmpty()) {
          throw new FleetstreamException(name + ": " + String.join("\n  ", violations));
        }
        if (!Names.isValid(Json.text(object, "/metadata/name"))) {
          throw new FleetstreamException(
              name
                  + ": the name may have only lower-case letters and digits, with '-' or '.' between them");
        }
        resources.put(Proposal.key(kind, Json.text(object, "/metadata/name")), object);
      } else if (apiVersion.equals("v1") && (kind.equals("ConfigMap") || kind.equals("Secret"))) {
        sources.add(object);
      } else if (FleetKind.of(kind).isPresent()) {
        throw new FleetstreamException(
            "%s has the apiVersion %s. Use %s".formatted(name, apiVersion, FleetKind.API_VERSION));
      } else if (kind.equals("Namespace")) {
        terminal.note("Skipping " + ObjectRefs.describe(ObjectRefs.of(object)) + ".");
      } else {
        throw new FleetstreamException(
            "%s (%s) is no FleetPlugin, FleetCluster or source. For plain manifests, pipe `fleetstream plugin apply NAME -f PATH --dry-run` to this command."
                .formatted(name, apiVersion));
      }
    }
    return new SpecFiles(
        resources,
        new PluginPreview(
            sources,
            () -> hub.client().withTimeout(TIMEOUT),
            members.allowedExec(),
            SourcePrograms.reportingTo(terminal::note)));
  }

  Proposal proposal(boolean prune) {
    return new Proposal(resources, prune, this);
  }

  /** The result's caveats, and those from reading the files. */
  List<String> caveats(WhatIfResult result) {
    return Stream.concat(result.caveats().stream(), drafts.caveats().stream()).toList();
  }

  @Override
  public List<HubEvent> read(
      @Nullable ObjectNode spec,
      ObjectNode before,
      HubChange recorded,
      Function<String, Optional<String>> chunks) {
    return spec == null
            && !drafts.hasSourceOf(Json.parse(requireNonNull(recorded.getJson())).path("spec"))
        ? List.of(HubEvent.newBuilder().setChange(recorded).build())
        : drafts.read(spec, before, recorded, chunks);
  }

  @Override
  public CompletableFuture<List<HubEvent>> render(RenderRequest request) {
    return drafts.render(request);
  }

  @Override
  public void close() {
    drafts.close();
  }
}
