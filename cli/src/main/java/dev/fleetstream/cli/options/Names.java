package dev.fleetstream.cli.options;

import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Kubernetes' rules for names and labels, checked before anything is written. */
public final class Names {
  private static final int SHORT = 63;
  private static final int LONG = 253;
  private static final String DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
  private static final Pattern NAMESPACE = Pattern.compile(DNS_LABEL);
  private static final Pattern SUBDOMAIN = Pattern.compile(DNS_LABEL + "(\\." + DNS_LABEL + ")*");
  private static final Pattern WORD = Pattern.compile("[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?");

  private Names() {}

  /** The name of a cluster or plugin. It is short enough to be a label's value. */
  public static final class Resource implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      return require(
          fits(text, SUBDOMAIN, SHORT),
          text,
          "name. Use up to 63 lower-case letters and digits, with '-' or '.' between them");
    }
  }

  /** The name of a namespace. */
  public static final class Namespace implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      return require(
          fits(text, NAMESPACE, SHORT),
          text,
          "namespace. Use up to 63 lower-case letters and digits, with '-' between them");
    }
  }

  /** A label's key. */
  public static final class LabelKey implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      int slash = text.indexOf('/');
      return require(
          (slash < 0 || fits(text.substring(0, slash), SUBDOMAIN, LONG))
              && fits(text.substring(slash + 1), WORD, SHORT),
          text,
          "label key. Use up to 63 letters and digits, with '-', '_' or '.' between them, after an optional DOMAIN/");
    }
  }

  /** A label's value. */
  public static final class LabelValue implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      return require(
          text.isEmpty() || fits(text, WORD, SHORT),
          text,
          "label value. Use up to 63 letters and digits, with '-', '_' or '.' between them");
    }
  }

  /** Whether an API server takes this as the name of a custom resource. */
  public static boolean isValid(String name) {
    return fits(name, SUBDOMAIN, LONG);
  }

  private static boolean fits(String text, Pattern pattern, int longest) {
    return text.length() <= longest && pattern.matcher(text).matches();
  }

  private static String require(boolean valid, String text, String what) {
    if (!valid) {
      throw new TypeConversionException("\"" + text + "\" is not a valid " + what + ".");
    }
    return text;
  }
}
