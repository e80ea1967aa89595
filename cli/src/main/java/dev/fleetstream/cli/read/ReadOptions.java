package dev.fleetstream.cli.read;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags of every read command. */
final class ReadOptions {
  @Option(
      names = "--server",
      paramLabel = "URL",
      converter = Server.class,
      description = "Where up, demo or console listens. Default: http://127.0.0.1:8420.")
  URI server = URI.create("http://127.0.0.1:8420");

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (the default), json or yaml.")
  Format format = Format.table;

  @Option(names = "--cluster", paramLabel = "NAME", description = "Only this cluster.")
  @Nullable String cluster;

  @Option(names = "--plugin", paramLabel = "NAME", description = "Only this plugin.")
  @Nullable String plugin;

  static final class Server implements ITypeConverter<URI> {
    @Override
    public URI convert(String text) {
      TypeConversionException refusal =
          new TypeConversionException(
              "\"" + text + "\" is not a server's address. Write it like http://127.0.0.1:8420.");
      try {
        URI server = new URI(text.replaceFirst("/+$", ""));
        if (!text.matches("https?://[^/?#][^?#]*") || server.getPort() > 65_535) {
          throw refusal;
        }
        return server;
      } catch (URISyntaxException e) {
        throw refusal;
      }
    }
  }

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
