package dev.fleetstream.cli.replay;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.cli.output.DiffLines;
import dev.fleetstream.cli.output.TextTable;
import dev.fleetstream.history.whatif.WhatIfResult;
import dev.fleetstream.history.whatif.WriteDifference;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What a proposal would do, with each result stated once for all the clusters that have it. */
record PlanReport(ObjectNode answer) {
  private static final List<String> VERBS =
      List.of("create", "change", "patch", "delete", "evict", "release");
  private static final Map<String, String> SIGNS =
      Map.of("create", "+", "delete", "-", "evict", "-");
  private static final int NAMED = 10;

  private static final Set<InstallationState> REPORTED_STATES =
      Set.of(
          InstallationState.Failed,
          InstallationState.Held,
          InstallationState.Waiting,
          InstallationState.Paused,
          InstallationState.Unreachable);

  static PlanReport of(WhatIfResult whatIf, List<String> caveats) {
    Map<JsonNode, SortedSet<String>> results = new LinkedHashMap<>();
    ObjectNode summary = Json.object();
    VERBS.forEach(verb -> summary.put(verb, 0));
    summary.put("hooks", 0);
    for (WriteDifference write : whatIf.writes()) {
      if (write.other() != null
          && write.hook() == null
          && results
              .computeIfAbsent(WriteDescriptions.of(write), same -> new TreeSet<>())
              .add(write.header().getCluster())) {
        summary.put(write.verb(), summary.path(write.verb()).asInt() + 1);
      }
    }
    for (HelmHookRuns.Run run : HelmHookRuns.in(whatIf.writes())) {
      if (results.computeIfAbsent(run.json(), same -> new TreeSet<>()).add(run.cluster())
          && run.json().has("event")) {
        summary.put("hooks", summary.path("hooks").asInt() + 1);
      }
    }
    for (WhatIfResult.State state : whatIf.states()) {
      InstallationStatus status = state.other();
      if (status != null
          && REPORTED_STATES.contains(status.getState())
          && !whatIf.problems().containsKey(state.plugin())) {
        ObjectNode result =
            Json.object()
                .put("plugin", state.plugin())
                .put("state", status.getState().name())
                .put("message", status.getMessage());
        results.computeIfAbsent(result, same -> new TreeSet<>()).add(state.cluster());
      }
    }
    Map<SortedSet<String>, ObjectNode> groups = new LinkedHashMap<>();
    results.forEach(
        (result, clusters) ->
            groups
                .computeIfAbsent(
                    clusters,
                    same ->
                        Json.object()
                            .set("clusters", Json.tree(clusters))
                            .set("writes", Json.array())
                            .set("hooks", Json.array())
                            .set("states", Json.array()))
                .withArrayProperty(
                    result.has("state") ? "states" : result.has("verb") ? "writes" : "hooks")
                .add(result));
    return new PlanReport(
        Json.object()
            .set(
                "groups",
                Json.array()
                    .addAll(
                        groups.values().stream()
                            .sorted(comparing(group -> -group.path("clusters").size()))
                            .toList()))
            .set("rollouts", Json.tree(whatIf.routes()))
            .set("errors", Json.tree(whatIf.problems()))
            .set("summary", summary.put("omitted", whatIf.omitted()))
            .set("caveats", Json.tree(caveats)));
  }

  boolean hasChanges() {
    return !answer.path("groups").isEmpty();
  }

  boolean fails() {
    return !answer.path("errors").isEmpty()
        || answer
            .path("groups")
            .findValuesAsString("state")
            .contains(InstallationState.Failed.name());
  }

  String text() {
    List<String> parts = new ArrayList<>();
    for (JsonNode group : answer.path("groups")) {
      parts.add(
          clusters(group) + ":\n" + String.join("\n", lines(group)).indent(2).stripTrailing());
    }
    answer.path("rollouts").forEach(rollout -> parts.add(String.join("\n", waves(rollout))));
    parts.add(String.join("\n", footer()));
    return String.join("\n\n", parts);
  }

  /**
   * Text from a cluster or a spec goes into a code block whose fence is longer than any run of
   * backticks in it.
   */
  String markdown() {
    List<String> parts = new ArrayList<>(List.of("### Fleetstream plan", block("text", footer())));
    for (JsonNode group : answer.path("groups")) {
      parts.add("**" + clusters(group) + "**");
      parts.add(block("diff", lines(group)));
    }
    answer.path("rollouts").forEach(rollout -> parts.add(block("text", waves(rollout))));
    return String.join("\n\n", parts);
  }

  private static String block(String language, List<String> lines) {
    String text = String.join("\n", lines);
    String fence = "```";
    while (text.contains(fence)) {
      fence += "`";
    }
    return fence + language + "\n" + text + "\n" + fence;
  }

  private static String clusters(JsonNode group) {
    List<String> names = group.path("clusters").valueStream().map(JsonNode::asString).toList();
    return names.size() == 1
        ? names.get(0)
        : "%s clusters (%s%s)"
            .formatted(
                names.size(),
                names.stream().limit(NAMED).collect(joining(", ")),
                names.size() > NAMED ? ", …" : "");
  }

  private static List<String> lines(JsonNode group) {
    List<String> lines = new ArrayList<>();
    for (JsonNode write : group.path("writes")) {
      lines.add(
          SIGNS.getOrDefault(Json.text(write, "/verb"), "~")
              + " "
              + WriteDescriptions.sentence(write));
      DiffLines.of(write.path("diff")).forEach(line -> lines.add("    " + line));
    }
    group.path("hooks").forEach(hook -> lines.add("> " + HelmHookRuns.sentence(hook)));
    for (JsonNode state : group.path("states")) {
      lines.add(
          "! %s would be %s: %s"
              .formatted(
                  Json.text(state, "/plugin"),
                  Json.text(state, "/state"),
                  Json.text(state, "/message")));
    }
    return lines.stream().map(TextTable::oneLine).toList();
  }

  private static List<String> waves(JsonNode rollout) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "Revision %s of %s would go out in waves:"
            .formatted(rollout.path("revision"), Json.text(rollout, "/plugin")));
    for (JsonNode wave : rollout.path("waves")) {
      lines.add(
          "  %s. %s: %s%s%s%s"
              .formatted(
                  lines.size(),
                  Json.text(wave, "/name"),
                  wave.path("clusters").isEmpty()
                      ? "NO CLUSTER matches its selector"
                      : clusters(wave),
                  wave.path("approval").asBoolean() ? ", after an approval" : "",
                  wave.path("maxConcurrent").asInt() < wave.path("clusters").size()
                      ? ", " + wave.path("maxConcurrent") + " at a time"
                      : "",
                  wave.hasNonNull("soak") ? ", then a soak of " + Json.text(wave, "/soak") : ""));
    }
    return lines;
  }

  private List<String> footer() {
    List<String> lines = new ArrayList<>();
    Json.strings(answer.path("errors"))
        .forEach((plugin, why) -> lines.add("Error: plugin " + plugin + ": " + why));
    answer.path("caveats").forEach(caveat -> lines.add("Note: " + caveat.asString() + "."));
    JsonNode summary = answer.path("summary");
    int hooks = summary.path("hooks").asInt();
    String counts =
        Stream.concat(
                VERBS.stream()
                    .filter(verb -> summary.path(verb).asInt() > 0)
                    .map(verb -> summary.path(verb) + " to " + verb),
                Stream.of(hooks + (hooks == 1 ? " hook" : " hooks") + " to run")
                    .filter(words -> hooks > 0))
            .collect(joining(", "));
    long omitted = summary.path("omitted").asLong();
    lines.add(
        counts.isEmpty()
            ? (answer.findValues("hooks").stream().allMatch(JsonNode::isEmpty)
                ? "Nothing would be written."
                : "Plan: only what Helm hooks have left is deleted.")
            : "Plan: " + counts + (omitted > 0 ? ", and " + omitted + " more writes." : "."));
    return lines.stream().map(TextTable::oneLine).toList();
  }
}
