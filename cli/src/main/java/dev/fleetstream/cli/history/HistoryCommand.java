package dev.fleetstream.cli.history;

import dev.fleetstream.cli.options.Times;
import dev.fleetstream.cli.output.Cells;
import dev.fleetstream.cli.output.OutputFormat;
import dev.fleetstream.cli.output.TextTable;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kube.manifest.ManifestWriter;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code fleetstream history}. */
@Command(
    name = "history",
    description =
        "Show what changed on the hub and the members, who changed it, and what Fleetstream did.",
    footer = {"", "With no --since or --at, it shows the latest 100 entries.", Times.HELP})
public final class HistoryCommand implements Runnable {
  private static final Duration AROUND = Duration.ofMinutes(5);

  private final Terminal terminal;
  @Spec CommandSpec command;
  @Mixin ObjectOptions options;

  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      description = "Only this cluster, and the hub's changes to it and its plugins.")
  @Nullable String cluster;

  @Option(
      names = "--plugin",
      paramLabel = "NAME",
      description = "Only this plugin. With --cluster, also others' changes to its objects.")
  @Nullable String plugin;

  @Option(
      names = "--decisions",
      fallbackValue = "true",
      description = "Also what Fleetstream concluded: placement, renders, drift and states.")
  boolean decisions;

  @Option(
      names = "--since",
      paramLabel = "T",
      converter = Times.PointInTime.class,
      description = "Only from this time on.")
  @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "T",
      converter = Times.PointInTime.class,
      description = "Only up to this time.")
  @Nullable Instant until;

  @Option(
      names = "--at",
      paramLabel = "T",
      converter = Times.PointInTime.class,
      description = "The object as it was then. With no object, the five minutes before and after.")
  @Nullable Instant at;

  @Option(
      names = "--all",
      fallbackValue = "true",
      description =
          "Also changes of status, first sightings, and Fleetstream's writes as the watch saw them.")
  boolean all;

  public HistoryCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    Map<String, String> query = options.query(command.commandLine(), cluster);
    if (options.object != null
        && command.commandLine().getParseResult().hasMatchedOption("--plugin")) {
      throw new ParameterException(command.commandLine(), "give either --plugin or KIND/NAME");
    }
    if (at != null && (since != null || until != null)) {
      throw new ParameterException(
          command.commandLine(), "--at goes with neither --since nor --until");
    }
    Times.requireOrdered(command.commandLine(), since, until);
    if (at == null) {
      timeline(query, since, until);
    } else if (options.object == null) {
      timeline(query, at.minus(AROUND), at.plus(AROUND));
    } else {
      query.put("at", at.toString());
      snapshot(get("history/object", query));
    }
  }

  private void timeline(Map<String, String> query, @Nullable Instant from, @Nullable Instant to) {
    if (plugin != null && options.object == null) {
      query.put("plugin", plugin);
    }
    if (decisions) {
      query.put("decisions", "true");
    }
    if (all) {
      query.put("all", "true");
    }
    if (to != null) {
      query.put("until", to.toString());
    }
    if (from == null) {
      query.put("reverse", "true");
    } else {
      query.put("since", from.toString());
    }
    HistoryTable table = new HistoryTable();
    JsonNode page = get("history", query);
    boolean incomplete = reachesDroppedRecords(page, from == null);
    if (incomplete) {
      terminal.note(
          "Kafka has dropped older records: entries before %s may be missing. --retention says how long they are kept."
              .formatted(Json.text(page, "/keptFrom")));
    }
    if (page.path("entries").isEmpty()
        && !incomplete
        && options.output.format == OutputFormat.table) {
      terminal.note(
          "Nothing changed in that time."
              + (all ? "" : " --all adds changes of status and first sightings."));
    }
    print(page, from == null, table);
    while (from != null && page.path("more").asBoolean(false)) {
      query.put("after", Json.text(page, "/cursor"));
      page = get("history", query);
      print(page, false, table);
    }
    if (page.path("more").asBoolean(false)) {
      terminal.note("These are the latest entries. --since shows earlier ones.");
    }
  }

  /** A full page of the latest entries reaches only as far as its last. Times sort as text. */
  private static boolean reachesDroppedRecords(JsonNode page, boolean latest) {
    JsonNode entries = page.path("entries");
    return page.hasNonNull("keptFrom")
        && (!latest
            || !page.path("more").asBoolean(false)
            || Json.text(entries.path(entries.size() - 1), "/time")
                    .compareTo(Json.text(page, "/keptFrom"))
                < 0);
  }

  private void print(JsonNode page, boolean reversed, HistoryTable table) {
    List<JsonNode> entries = new ArrayList<>(page.path("entries").valueStream().toList());
    if (reversed) {
      Collections.reverse(entries);
    }
    if (!entries.isEmpty()) {
      options.output.format.print(
          terminal, options.output.format.renderEach(entries, () -> table.render(entries)));
    }
  }

  /** The object alone is the result, so that it can be piped to diff or kubectl. */
  private void snapshot(JsonNode answer) {
    String name = TextTable.oneLine(Cells.object(answer.path("object")));
    String when = Cells.time(answer.path("since"));
    if (!(answer.path("content") instanceof ObjectNode content)) {
      throw new FleetstreamException(
          "%s did not exist then. It had been gone since %s.".formatted(name, when));
    }
    if (options.output.format == OutputFormat.table) {
      terminal.note("%s had been like this since %s.".formatted(name, when));
      content.withObjectProperty("metadata").remove("managedFields");
    }
    options.output.format.print(
        terminal, options.output.format.render(content, () -> ManifestWriter.write(content)));
  }

  private JsonNode get(String route, Map<String, String> query) {
    return options.get(command.commandLine(), route, query);
  }
}
