package dev.fleetstream.cli.audit;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.cli.client.ReadOptions;
import dev.fleetstream.cli.output.ProgressBar;
import dev.fleetstream.cli.output.TextTable;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.history.chain.ChainHead;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

/** {@code fleetstream audit verify}. */
@Command(
    name = "verify",
    description =
        "Check each cluster's hash chain for records that were changed, removed or inserted.",
    footer = {
      "",
      "The hashes need no key. Whoever can write to the topic can cut off a chain's end, or rewrite it",
      "from some record on: only --heads finds that, up to the time when they were saved. Records",
      "that are added after the last, and deletions that look like retention, are not found."
    })
final class AuditVerifyCommand implements Runnable {
  /** The server reads the whole topic before it answers. */
  private static final Duration TIMEOUT = Duration.ofHours(1);

  @ParentCommand AuditCommand audit;
  @Spec CommandSpec command;
  @Mixin ReadOptions options;

  @Option(
      names = "--heads",
      paramLabel = "FILE",
      description = "Also check that the chains still hold the heads in this file.")
  @Nullable Path heads;

  @Option(
      names = "--save-heads",
      paramLabel = "FILE",
      description = "If all is intact, write each chain's head there. It may be the same file.")
  @Nullable Path saveHeads;

  @Override
  public void run() {
    if (options.plugin != null
        && command.commandLine().getParseResult().hasMatchedOption("--plugin")) {
      throw new ParameterException(
          command.commandLine(), "a chain is a cluster's, so --plugin cannot narrow it");
    }
    if (!audit.command.commandLine().getParseResult().matchedOptions().isEmpty()) {
      throw new ParameterException(command.commandLine(), "the flags of verify come after it");
    }
    SortedMap<String, ChainHead> kept =
        heads == null ? new TreeMap<>() : new HeadsFile(heads).read();
    Terminal terminal = audit.terminal;
    JsonNode result =
        ProgressBar.showElapsedDuring(
            terminal,
            "Reading the audit topic",
            () -> options.server.client().get("audit/verify", query(kept), TIMEOUT));
    options.output.format.print(
        terminal, options.output.format.render(result, () -> forPeople(result)));
    if (result.path("truncated").asBoolean(false)) {
      terminal.note(
          "Kafka has dropped older audit records, which were not checked." + lateStarts(result));
    }
    for (JsonNode head : result.path("expiredHeads")) {
      terminal.note(
          "Not checked, as the topic no longer reaches back to it: "
              + TextTable.oneLine(head.asString()));
    }
    if (!result.path("intact").asBoolean(false)) {
      long count = result.path("breachCount").asLong();
      throw new FleetstreamException(
          "the audit trail is broken in " + count + (count == 1 ? " place" : " places"));
    }
    if (options.cluster != null
        && result.path("chains").isEmpty()
        && !kept.containsKey(options.cluster)) {
      throw new FleetstreamException(
          "no audit record is of the cluster "
              + TextTable.oneLine(options.cluster)
              + ". Check --cluster.");
    }
    if (saveHeads != null) {
      for (JsonNode chain : result.path("chains")) {
        ChainHead.parse(Json.text(chain, "/head"))
            .ifPresent(head -> kept.put(head.cluster(), head));
      }
      new HeadsFile(saveHeads).write(kept.values());
    }
  }

  private Map<String, String> query(Map<String, ChainHead> kept) {
    Map<String, String> query = new LinkedHashMap<>();
    if (options.cluster != null) {
      query.put("cluster", options.cluster);
    }
    String relevant =
        kept.values().stream()
            .filter(head -> options.cluster == null || options.cluster.equals(head.cluster()))
            .map(ChainHead::toString)
            .collect(joining(","));
    if (!relevant.isEmpty()) {
      query.put("heads", relevant);
    }
    return query;
  }

  private static String lateStarts(JsonNode result) {
    List<JsonNode> late =
        result.path("chains").valueStream().filter(it -> it.path("first").asLong(0) > 1).toList();
    return late.isEmpty()
        ? ""
        : " The chain of %s starts at record %s%s."
            .formatted(
                TextTable.oneLine(Json.text(late.get(0), "/cluster")),
                late.get(0).path("first").asLong(0),
                late.size() == 1
                    ? ""
                    : ", and " + (late.size() - 1) + " more have lost their start");
  }

  private static String forPeople(JsonNode result) {
    if (!result.path("intact").asBoolean(false)) {
      return table(result.path("breaches"), "cluster", "kind", "partition", "offset", "message");
    }
    return result.path("chains").isEmpty()
        ? "The audit topic holds no such record."
        : table(result.path("chains"), "cluster", "records", "first", "last")
            + "Each chain is intact.";
  }

  private static String table(JsonNode rows, String... fields) {
    TextTable table =
        new TextTable(
            Arrays.stream(fields)
                .map(field -> field.toUpperCase(Locale.ROOT))
                .toArray(String[]::new));
    for (JsonNode row : rows) {
      table.add(
          List.of(),
          Arrays.stream(fields).map(field -> Json.text(row, "/" + field)).toArray(String[]::new));
    }
    return table.drain();
  }
}
