package dev.fleetstream.cli.options;

import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the address of a gateway, which is a host and a port. */
public final class GatewayUrl implements ITypeConverter<URI> {
  private static final Pattern URL =
      Pattern.compile("(?:https://)?((?:[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::\\d{1,5})?)/?");

  @Override
  public URI convert(String text) {
    Matcher parts = URL.matcher(text);
    if (parts.matches()) {
      URI url = URI.create("https://" + parts.group(1).toLowerCase(Locale.ROOT));
      if (url.getHost() != null && url.getPort() != 0 && url.getPort() <= 65_535) {
        return url;
      }
    }
    throw new TypeConversionException(
        "it is not a gateway's address. Write it like https://gateway.example.com:8443, with no path.");
  }
}
