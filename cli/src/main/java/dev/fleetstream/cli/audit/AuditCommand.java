package dev.fleetstream.cli.audit;

import dev.fleetstream.cli.client.ReadClient;
import dev.fleetstream.cli.client.ReadOptions;
import dev.fleetstream.cli.options.Times;
import dev.fleetstream.cli.output.OutputFormat;
import dev.fleetstream.cli.output.TextTable;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.time.Instant;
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

/** {@code fleetstream audit}. */
@Command(
    name = "audit",
    description = "Show the audit trail, oldest first.",
    subcommands = AuditVerifyCommand.class,
    footer = {"", Times.HELP})
public final class AuditCommand implements Runnable {
  private static final Duration POLL = Duration.ofMillis(500);

  /** A record reaches the index a moment after its timestamp. */
  private static final Duration INDEX_DELAY = Duration.ofSeconds(5);

  final Terminal terminal;
  @Spec CommandSpec command;
  @Mixin ReadOptions options;

  @Option(
      names = "--since",
      paramLabel = "T",
      converter = Times.PointInTime.class,
      description = "Only records from this time on.")
  @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "T",
      converter = Times.PointInTime.class,
      description = "Only records up to this time.")
  @Nullable Instant until;

  @Option(
      names = "--after",
      paramLabel = "CURSOR",
      description = "Continue after a record, by its \"cursor\" in -o json. Keep the same filters.")
  @Nullable String after;

  @Option(
      names = {"-f", "--follow"},
      fallbackValue = "true",
      description = "Go on printing records as they arrive.")
  boolean follow;

  @Option(
      names = "--diff",
      fallbackValue = "true",
      description = "In a table, show what each write changed.")
  boolean diff;

  public AuditCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    ReadClient client = options.server.client();
    AuditTable table = new AuditTable(diff);
    Map<String, String> query = query();
    JsonNode page = firstPage(client, query);
    if (page.has("unknown")) {
      String why = TextTable.oneLine(Json.text(page, "/unknown"));
      if (!follow) {
        throw new FleetstreamException(why);
      }
      terminal.note("So far " + why);
    }
    boolean any = false;
    boolean warned = false;
    while (true) {
      if (!warned && page.hasNonNull("keptFrom")) {
        terminal.note(
            "Kafka has dropped older audit records: those before %s may be missing. --audit-retention says how long they are kept."
                .formatted(Json.text(page, "/keptFrom")));
        warned = true;
      }
      List<JsonNode> records = page.path("records").valueStream().toList();
      if (!records.isEmpty()) {
        options.output.format.print(
            terminal, options.output.format.renderEach(records, () -> table.render(records)));
        any = true;
      }
      if (!page.path("more").asBoolean(false)) {
        if (!follow || (until != null && Instant.now().isAfter(until.plus(INDEX_DELAY)))) {
          break;
        }
        Terminal.pause(POLL);
      }
      query.put("after", Json.text(page, "/cursor"));
      page = nextPage(client, query);
    }
    if (!any && options.output.format == OutputFormat.table) {
      terminal.note("No audit record matches.");
    }
  }

  private Map<String, String> query() {
    Times.requireOrdered(command.commandLine(), since, until);
    Map<String, String> query = options.scope();
    if (since != null) {
      query.put("since", since.toString());
    }
    if (until != null) {
      query.put("until", until.toString());
    }
    if (after != null) {
      query.put("after", after);
    }
    return query;
  }

  private JsonNode firstPage(ReadClient client, Map<String, String> query) {
    try {
      return client.get("audit", query);
    } catch (ReadClient.Refused e) {
      throw new ParameterException(command.commandLine(), "--" + e.getMessage());
    }
  }

  /**
   * With --follow it retries while the server restarts. The cursor ensures that no record is
   * missed.
   */
  private JsonNode nextPage(ReadClient client, Map<String, String> query) {
    for (boolean printed = false; ; printed = true) {
      try {
        return client.get("audit", query);
      } catch (ReadClient.Unavailable e) {
        if (!follow) {
          throw e;
        }
        if (!printed) {
          terminal.note("waiting: " + e.getMessage());
        }
        Terminal.pause(POLL);
      }
    }
  }
}
