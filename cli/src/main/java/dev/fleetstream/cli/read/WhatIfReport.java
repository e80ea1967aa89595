package dev.fleetstream.cli.read;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.history.whatif.Findings;
import dev.fleetstream.history.whatif.Write;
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
record WhatIfReport(Findings findings, List<String> caveats) {
  private static final int SHOWN = 200;

  ObjectNode answer() {
    ArrayNode writes = Json.array();
    findings
        .writes()
        .forEach(
            write ->
                writes.add(
                    Changes.of(write)
                        .put("time", write.time().toString())
                        .put("cluster", write.header().getCluster())
                        .put("would", would(write))));
    ObjectNode forks = Json.object();
    firstWrites().forEach((cluster, write) -> forks.put(cluster, write.time().toString()));
    ArrayNode states = Json.array();
    findings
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
        .put("omitted", findings.omitted())
        .set("outcomesApplyUntil", forks)
        .set("states", states)
        .set("errors", Json.tree(findings.problems()))
        .set("caveats", Json.tree(caveats));
  }

  String text() {
    List<String> parts = new ArrayList<>();
    if (findings.writes().isEmpty()) {
      parts.add("The same writes would have been made, and all recorded outcomes apply.");
    } else {
      Table table = new Table("TIME", "CLUSTER", "WOULD", "WRITE");
      findings.writes().stream()
          .limit(SHOWN)
          .forEach(
              write ->
                  table.add(
                      DiffLines.of(Changes.of(write.diff())),
                      ReplayReport.TIME.format(write.time()),
                      write.header().getCluster(),
                      would(write),
                      Changes.sentence(Changes.of(write))));
      long rest = Math.max(0, findings.writes().size() - SHOWN) + findings.omitted();
      parts.add(
          table.drain().stripTrailing()
              + (rest > 0 ? "\n(and " + rest + " more; see -o json)" : ""));
      parts.add(
          "Recorded outcomes stop applying to these objects at their first line. After it, each write is assumed to succeed.\n"
              + firstWrites().entrySet().stream()
                  .map(
                      first ->
                          Table.oneLine(
                              "  %s: from %s, with %s"
                                  .formatted(
                                      first.getKey(),
                                      ReplayReport.TIME.format(first.getValue().time()),
                                      ObjectRefs.describe(first.getValue().header().getObject()))))
                  .collect(joining("\n")));
    }
    if (!findings.states().isEmpty()) {
      Table table = new Table("CLUSTER", "PLUGIN", "ENDED AS", "WOULD END AS");
      findings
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
    findings
        .problems()
        .forEach((plugin, why) -> parts.add(Table.oneLine("Error: plugin " + plugin + ": " + why)));
    caveats.forEach(caveat -> parts.add(Table.oneLine("Note: " + caveat + ".")));
    return String.join("\n\n", parts);
  }

  private Map<String, Write> firstWrites() {
    Map<String, Write> first = new TreeMap<>();
    findings.writes().forEach(write -> first.putIfAbsent(write.header().getCluster(), write));
    return first;
  }

  private static String would(Write write) {
    if (write.other() == null) {
      return "skip";
    }
    return write.recorded() == null ? "add" : "alter";
  }

  private static String words(@Nullable InstallationStatus status) {
    return status == null ? "absent" : status.getState() + ": " + status.getMessage();
  }
}
