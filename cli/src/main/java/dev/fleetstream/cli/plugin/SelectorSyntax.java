package dev.fleetstream.cli.plugin;

import dev.fleetstream.cli.options.Names;
import dev.fleetstream.schemas.resource.LabelSelector;
import dev.fleetstream.schemas.resource.LabelSelector.Operator;
import dev.fleetstream.schemas.resource.LabelSelector.Requirement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a selector as kubectl's {@code --selector} spells it. */
final class SelectorSyntax implements ITypeConverter<LabelSelector> {
  private static final String WORD = "[^\\s!=<>(),]";
  private static final Pattern COMMA_BETWEEN_TERMS = Pattern.compile(",(?![^()]*\\))");
  private static final Pattern PRESENCE = Pattern.compile("(!?)\\s*(" + WORD + "+)");
  private static final Pattern EQUALITY =
      Pattern.compile("(" + WORD + "+)\\s*(==?|!=)\\s*(" + WORD + "*)");
  private static final Pattern MEMBERSHIP =
      Pattern.compile("(" + WORD + "+)\\s+(in|notin)\\s*\\(([^()]*)\\)");

  @Override
  public LabelSelector convert(String text) {
    // An unset shell variable must not select the whole fleet.
    if (text.isBlank()) {
      throw new TypeConversionException("it is empty. For every cluster, use --all-clusters.");
    }
    Map<String, String> labels = new TreeMap<>();
    List<Requirement> requirements = new ArrayList<>();
    for (String term : COMMA_BETWEEN_TERMS.split(text, -1)) {
      add(term.strip(), labels, requirements);
    }
    return new LabelSelector(
        labels.isEmpty() ? null : labels, requirements.isEmpty() ? null : requirements);
  }

  private static void add(String term, Map<String, String> labels, List<Requirement> requirements) {
    Matcher presence = PRESENCE.matcher(term);
    Matcher equality = EQUALITY.matcher(term);
    Matcher membership = MEMBERSHIP.matcher(term);
    if (presence.matches()) {
      Operator operator = presence.group(1).isEmpty() ? Operator.Exists : Operator.DoesNotExist;
      requirements.add(new Requirement(key(presence.group(2)), operator, null));
    } else if (equality.matches()) {
      String key = key(equality.group(1));
      String value = value(equality.group(3));
      if (equality.group(2).equals("!=")) {
        requirements.add(new Requirement(key, Operator.NotIn, List.of(value)));
      } else if (labels.putIfAbsent(key, value) != null) {
        requirements.add(new Requirement(key, Operator.In, List.of(value)));
      }
    } else if (membership.matches()) {
      requirements.add(
          new Requirement(
              key(membership.group(1)),
              membership.group(2).equals("in") ? Operator.In : Operator.NotIn,
              Arrays.stream(membership.group(3).split(",", -1))
                  .map(value -> value(value.strip()))
                  .distinct()
                  .sorted()
                  .toList()));
    } else {
      throw new TypeConversionException(
          "\"%s\" is not a selector's term. Write them like env=prod, env!=dev, region in (eu,us), tier notin (edge), gpu or !gpu."
              .formatted(term));
    }
  }

  private static String key(String text) {
    return new Names.LabelKey().convert(text);
  }

  private static String value(String text) {
    return new Names.LabelValue().convert(text);
  }
}
