package dev.fleetstream.cli.options;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A TCP port, or 0 for any that is free. */
public final class Port implements ITypeConverter<Integer> {
  /** Where the read commands look by default. */
  public static final int READ_API = 8420;

  @Override
  public Integer convert(String text) {
    if (!text.matches("[0-9]{1,5}") || Integer.parseInt(text) > 65_535) {
      throw new TypeConversionException("\"" + text + "\" is not a port from 0 to 65535.");
    }
    return Integer.valueOf(text);
  }
}
