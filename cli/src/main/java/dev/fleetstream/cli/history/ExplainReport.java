package dev.fleetstream.cli.history;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.cli.output.Cells;
import dev.fleetstream.cli.output.DiffLines;
import dev.fleetstream.cli.output.TextTable;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** An answer of the explain route, for people. */
record ExplainReport(JsonNode answer) {
  private static final String STEP = "  %-19s  %-9s  %s";

  String text() {
    List<String> lines = new ArrayList<>(List.of(Json.text(answer, "/summary")));
    for (JsonNode chain : answer.path("chains")) {
      lines.add("");
      for (JsonNode step : chain.path("steps")) {
        lines.add(
            STEP.formatted(
                Cells.time(step.path("time")),
                Json.text(step, "/type"),
                Json.text(step, "/sentence")));
        DiffLines.of(step.path("diff"))
            .forEach(line -> lines.add(STEP.formatted("", "", "  " + line)));
      }
    }
    section(
        lines,
        "In the way:",
        "obstacles",
        obstacle ->
            "%-9s  %s%s"
                .formatted(
                    Json.text(obstacle, "/code"),
                    origin(obstacle),
                    Json.text(obstacle, "/sentence")));
    section(
        lines,
        "Parameters:",
        "parameters",
        parameter ->
            "%s = %s, from %s"
                .formatted(
                    dotted(Json.text(parameter, "/path")),
                    parameter.path("value"),
                    Json.text(parameter, "/layer")));
    return lines.stream().map(TextTable::oneLine).collect(joining("\n"));
  }

  private void section(
      List<String> lines, String heading, String field, Function<JsonNode, String> line) {
    if (!answer.path(field).isEmpty()) {
      lines.addAll(List.of("", heading));
      answer.path(field).forEach(item -> lines.add("  " + line.apply(item)));
    }
  }

  /** Several plugins may have a part in one object. */
  private String origin(JsonNode obstacle) {
    return obstacle.path("plugin").equals(answer.path("plugin"))
            || Json.text(obstacle, "/plugin").isEmpty()
        ? ""
        : "For the plugin " + Json.text(obstacle, "/plugin") + ": ";
  }

  /** As a template names it after "params.". */
  private static String dotted(String pointer) {
    return pointer.substring(1).replace('/', '.').replace("~1", "/").replace("~0", "~");
  }
}
