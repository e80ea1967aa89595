package dev.fleetstream.schemas.template;

import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Tells from its text what a Helm template may depend on. A chart's values may hold templates too.
 * In doubt, it reports a dependency.
 */
public final class HelmTemplates {
  private static final Pattern ACTION = Pattern.compile("(?s)\\{\\{(?!-? ?/\\*)(.*?)}}");

  private static final Pattern PER_CLUSTER =
      Pattern.compile(
          "(?<![\\w.$-])(?:lookup|rand(?:AlphaNum|Alpha|Numeric|Ascii|Bytes|Int)|uuidv4|shuffle|now|ago|htpasswd|bcrypt|encryptAES"
              + "|gen(?:PrivateKey|(?:CA|SelfSignedCert|SignedCert)(?:WithKey)?))(?![\\w-])"
              + "|[.\"](?:Revision|IsInstall|IsUpgrade)\\b|(?:Yaml|Json|range\\b.{0,40})\\s+\\$?\\.Release\\b(?!\\.)|\\.Release\\s*\\|");

  private static final Pattern UNNAMED_APIS =
      Pattern.compile(
          "APIVersions(?!\\.Has\\s+\\\\?[\"`][\\w./-]+\\\\?[\"`])|(?:Yaml|Json)\\s+\\$?\\.Capabilities\\b(?!\\.)|\\.Capabilities\\s*\\|");

  private static final Pattern SMALL_RANDOM =
      Pattern.compile(
          "\\b(?:randInt|shuffle|rand(?:Numeric\\s+[1-5]|(?:AlphaNum|Alpha|Ascii|Bytes)\\s+[1-3]))\\b");

  private HelmTemplates() {}

  /** Whether it may generate a value, call lookup or read the release's history. */
  public static boolean dependsOnCluster(String text) {
    return anyAction(text, PER_CLUSTER.asPredicate());
  }

  /** Whether it may ask about an API that it does not spell out. */
  public static boolean readsUnnamedApis(String text) {
    return anyAction(text, UNNAMED_APIS.asPredicate());
  }

  /** Whether it may generate a value that has so few forms that two renders can agree on it. */
  public static boolean hasSmallRandomValues(String text) {
    return anyAction(text, SMALL_RANDOM.asPredicate());
  }

  public static boolean readsCapabilities(String text) {
    return anyAction(text, action -> action.contains("Capabilities"));
  }

  private static boolean anyAction(String text, Predicate<String> test) {
    // Without this bound, each opening that is never closed would be followed to the end.
    return ACTION
        .matcher(text)
        .region(0, Math.min(text.length(), text.lastIndexOf("}}") + 2))
        .results()
        .map(action -> action.group(1))
        .anyMatch(test);
  }
}
