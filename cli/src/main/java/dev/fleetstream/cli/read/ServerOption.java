package dev.fleetstream.cli.read;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** How a command reaches the read API. */
final class ServerOption {
  @Option(
      names = "--server",
      paramLabel = "URL",
      converter = Server.class,
      description = "Where up, demo or console listens. Default: http://127.0.0.1:8420.")
  URI address = URI.create("http://127.0.0.1:8420");

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      description = "Holds a bearer token for the hub, if the server asks for one.")
  @Nullable Path tokenFile;

  static final class Server implements ITypeConverter<URI> {
    @Override
    public URI convert(String text) {
      TypeConversionException refusal =
          new TypeConversionException(
              "\"" + text + "\" is not a server's address. Write it like http://127.0.0.1:8420.");
      try {
        // A link from the web console will do.
        String address = text.replaceFirst("/#/.*", "");
        URI server = new URI(address.replaceFirst("/+$", ""));
        if (!address.matches("https?://[^/?#][^?#]*") || server.getPort() > 65_535) {
          throw refusal;
        }
        return server;
      } catch (URISyntaxException e) {
        throw refusal;
      }
    }
  }

  ReadClient client() {
    return new ReadClient(address, tokenFile);
  }
}
