package dev.fleetstream.cli.client;

import dev.fleetstream.cli.output.OutputOption;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of every read command. */
public final class ReadOptions {
  @Mixin public ServerOption server;

  @Mixin public OutputOption output;

  @Option(names = "--cluster", paramLabel = "NAME", description = "Only this cluster.")
  public @Nullable String cluster;

  @Option(names = "--plugin", paramLabel = "NAME", description = "Only this plugin.")
  public @Nullable String plugin;

  /** The query parameters for the cluster and the plugin. The caller may add to them. */
  public Map<String, String> scope() {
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
