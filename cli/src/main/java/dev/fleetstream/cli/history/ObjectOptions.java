package dev.fleetstream.cli.history;

import dev.fleetstream.cli.client.ReadClient;
import dev.fleetstream.cli.client.ServerOption;
import dev.fleetstream.cli.output.OutputOption;
import dev.fleetstream.cli.output.TextTable;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** How history and explain name an object, and where they ask. */
final class ObjectOptions {
  @Mixin ServerOption server;

  @Parameters(
      arity = "0..1",
      paramLabel = "KIND/NAME",
      description = "An object, such as deployment/web.")
  @Nullable String object;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NS",
      description = "The object's namespace, if several have such an object.")
  @Nullable String namespace;

  @Mixin OutputOption output;

  /** The query parameters for the object. The caller may add to them. */
  Map<String, String> query(CommandLine command, @Nullable String cluster) {
    Map<String, String> query = new LinkedHashMap<>();
    if (cluster != null) {
      query.put("cluster", cluster);
    }
    if (object != null) {
      if (!object.matches("[^/]+/[^/]+")) {
        throw new ParameterException(
            command,
            "\""
                + TextTable.oneLine(object)
                + "\" is not KIND/NAME. Write it like deployment/web.");
      }
      query.put("object", object);
    }
    if (namespace != null) {
      if (object == null) {
        throw new ParameterException(command, "--namespace needs KIND/NAME");
      }
      query.put("namespace", namespace);
    }
    return query;
  }

  JsonNode get(CommandLine command, String route, Map<String, String> query) {
    try {
      return server.client().get(route, query);
    } catch (ReadClient.Refused e) {
      throw new ParameterException(command, "--" + e.getMessage());
    }
  }
}
