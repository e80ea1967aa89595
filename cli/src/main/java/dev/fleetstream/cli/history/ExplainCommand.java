package dev.fleetstream.cli.history;

import dev.fleetstream.cli.options.Times;
import dev.fleetstream.cli.shell.Terminal;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code fleetstream explain}. */
@Command(
    name = "explain",
    description =
        "Say why a plugin or an object on a cluster is as it is, or why nothing happened.",
    footer = {"", Times.HELP})
public final class ExplainCommand implements Runnable {
  private final Terminal terminal;
  @Spec CommandSpec command;
  @Mixin ObjectOptions options;

  @Option(names = "--cluster", required = true, paramLabel = "NAME", description = "The cluster.")
  @Nullable String cluster;

  @Option(
      names = "--plugin",
      paramLabel = "NAME",
      description = "The plugin, in place of KIND/NAME.")
  @Nullable String plugin;

  @Option(
      names = "--at",
      paramLabel = "T",
      converter = Times.PointInTime.class,
      description = "As things stood at this time.")
  @Nullable Instant at;

  public ExplainCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    if ((plugin == null) == (options.object == null)) {
      throw new ParameterException(command.commandLine(), "give either --plugin or KIND/NAME");
    }
    Map<String, String> query = options.query(command.commandLine(), cluster);
    if (plugin != null) {
      query.put("plugin", plugin);
    }
    if (at != null) {
      query.put("at", at.toString());
    }
    query.put("limit", "1000");
    ObjectNode answer = (ObjectNode) options.get(command.commandLine(), "explain", query);
    ArrayNode obstacles = answer.withArrayProperty("obstacles");
    for (JsonNode page = answer; page.path("more").asBoolean(false); ) {
      query.put("skip", Integer.toString(obstacles.size()));
      page = options.get(command.commandLine(), "explain", query);
      page.path("obstacles").forEach(obstacles::add);
    }
    answer.remove("more");
    options.output.format.print(
        terminal, options.output.format.render(answer, new ExplainReport(answer)::text));
  }
}
