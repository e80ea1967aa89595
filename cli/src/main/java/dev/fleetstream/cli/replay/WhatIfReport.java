package dev.fleetstream.cli.replay;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.cli.output.DiffLines;
import dev.fleetstream.cli.output.TextTable;
import dev.fleetstream.history.whatif.WhatIfResult;
import dev.fleetstream.history.whatif.WriteDifference;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** How history would have gone with other specs, as JSON and in words. */
record WhatIfReport(WhatIfResult result, List<String> caveats) {
  private static final int SHOWN = 200;

  ObjectNode answer() {
    ArrayNode writes = Json.array();
    result
        .writes()
        .forEach(
            write ->
                writes.add(
                    WriteDescriptions.of(write)
                        .put("time", write.time().toString())
                        .put("cluster", write.header().getCluster())
                        .put("would", would(write))));
    ObjectNode forks = Json.object();
    firstWrites().forEach((cluster, write) -> forks.put(cluster, write.time().toString()));
    ArrayNode states = Json.array();
    result
        .states()
        .forEach(
            state ->
                states
                    .addObject()
                    .put("cluster", state.cluster())
                    .put("plugin", state.plugin())
                    .put("recorded", words(state.recorded()))
                    .put("other", words(state.other())));
    return Json.object()
        .set("writes", writes)
        .put("omitted", result.omitted())
        .set("outcomesApplyUntil", forks)
        .set("states", states)
        .set("errors", Json.tree(result.problems()))
        .set("caveats", Json.tree(caveats));
  }

  String text() {
    List<String> parts = new ArrayList<>();
    if (result.writes().isEmpty()) {
      parts.add("The same writes would have been made, and all recorded outcomes apply.");
    } else {
      TextTable table = new TextTable("TIME", "CLUSTER", "WOULD", "WRITE");
      result.writes().stream()
          .limit(SHOWN)
          .forEach(
              write ->
                  table.add(
                      DiffLines.of(WriteDescriptions.of(write.diff())),
                      ReplayReport.TIME.format(write.time()),
                      write.header().getCluster(),
                      would(write),
                      WriteDescriptions.sentence(WriteDescriptions.of(write))));
      long rest = Math.max(0, result.writes().size() - SHOWN) + result.omitted();
      parts.add(
          table.drain().stripTrailing()
              + (rest > 0 ? "\n(and " + rest + " more; see -o json)" : ""));
      parts.add(
          "Recorded outcomes stop applying to these objects at their first line. After it, each write is assumed to succeed.\n"
              + firstWrites().entrySet().stream()
                  .map(
                      first ->
                          TextTable.oneLine(
                              "  %s: from %s, with %s"
                                  .formatted(
                                      first.getKey(),
                                      ReplayReport.TIME.format(first.getValue().time()),
                                      ObjectRefs.describe(first.getValue().header().getObject()))))
                  .collect(joining("\n")));
    }
    if (!result.states().isEmpty()) {
      TextTable table = new TextTable("CLUSTER", "PLUGIN", "ENDED AS", "WOULD END AS");
      result
          .states()
          .forEach(
              state ->
                  table.add(
                      List.of(),
                      state.cluster(),
                      state.plugin(),
                      state.recorded() == null ? "absent" : state.recorded().getState().name(),
                      words(state.other())));
      parts.add(table.drain().stripTrailing());
    }
    result
        .problems()
        .forEach(
            (plugin, why) -> parts.add(TextTable.oneLine("Error: plugin " + plugin + ": " + why)));
    caveats.forEach(caveat -> parts.add(TextTable.oneLine("Note: " + caveat + ".")));
    return String.join("\n\n", parts);
  }

  private Map<String, WriteDifference> firstWrites() {
    Map<String, WriteDifference> first = new TreeMap<>();
    result.writes().forEach(write -> first.putIfAbsent(write.header().getCluster(), write));
    return first;
  }

  private static String would(WriteDifference write) {
    if (write.other() == null) {
      return "skip";
    }
    return write.recorded() == null ? "add" : "alter";
  }

  private static String words(@Nullable InstallationStatus status) {
    return status == null ? "absent" : status.getState() + ": " + status.getMessage();
  }
}
