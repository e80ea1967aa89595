package dev.fleetstream.cli.read;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of every read command. */
final class ReadOptions {
  @Mixin ServerOption server;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (the default), json or yaml.")
  Format format = Format.table;

  @Option(names = "--cluster", paramLabel = "NAME", description = "Only this cluster.")
  @Nullable String cluster;

  @Option(names = "--plugin", paramLabel = "NAME", description = "Only this plugin.")
  @Nullable String plugin;

  /** The query parameters for the cluster and the plugin. The caller may add to them. */
  Map<String, String> scope() {
    Map<String, String> query = new LinkedHashMap<>();
    if (cluster != null) {
      query.put("cluster", cluster);
    }
    if (plugin != null) {
      query.put("plugin", plugin);
    }
    return query;
  }
}
