package dev.fleetstream.cli.client;

import dev.fleetstream.cli.shell.FileErrors;
import dev.fleetstream.cli.shell.ServerTokens;
import dev.fleetstream.cli.shell.TextFiles;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** How a command reaches the read API. */
public final class ServerOption {
  @Option(
      names = "--server",
      paramLabel = "URL",
      converter = Server.class,
      description = "Where up, demo or console listens. Default: http://127.0.0.1:8420.")
  public URI address = URI.create("http://127.0.0.1:8420");

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      description =
          "Holds the server's token, or one for the hub. Not needed for a server on loopback that"
              + " you started.")
  @Nullable Path tokenFile;

  static final class Server implements ITypeConverter<URI> {
    @Override
    public URI convert(String text) {
      TypeConversionException refusal =
          new TypeConversionException(
              "\"" + text + "\" is not a server's address. Write it like http://127.0.0.1:8420.");
      try {
        // A link from the web console or the ready line will do.
        String address = text.replaceFirst("/(#/|\\?token=).*", "");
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

  public ReadClient client() {
    Path file = tokenFile;
    ServerTokens own = ServerTokens.ofThisUser();
    return new ReadClient(
        address, () -> file == null ? own.find(address) : Optional.of(readToken(file)));
  }

  private static String readToken(Path file) {
    try {
      String token = TextFiles.read(file).strip();
      if (!token.matches("\\p{Graph}+")) {
        throw new FleetstreamException(file + " must hold one token, and nothing else");
      }
      return token;
    } catch (IOException e) {
      throw FileErrors.cannot("read the --token-file " + file, e);
    }
  }
}
