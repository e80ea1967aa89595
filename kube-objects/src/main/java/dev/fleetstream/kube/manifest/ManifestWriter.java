package dev.fleetstream.kube.manifest;

import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeId;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.resolver.Resolver;
import tools.jackson.databind.JsonNode;

/** Writes YAML that {@link ManifestReader} and kubectl both read back as the same tree. */
public final class ManifestWriter {
  private static final Resolver RESOLVER = new Resolver();

  private ManifestWriter() {}

  /** One document for each tree. */
  public static String write(List<? extends JsonNode> trees) {
    return trees.stream().map(ManifestWriter::write).collect(Collectors.joining("---\n"));
  }

  /** One document, with keys in the tree's order. */
  public static String write(JsonNode tree) {
    DumperOptions options = new DumperOptions();
    options.setSplitLines(false);
    StringWriter text = new StringWriter();
    new Yaml(options).serialize(node(tree), text);
    return text.toString();
  }

  private static Node node(JsonNode tree) {
    if (tree.isObject()) {
      List<NodeTuple> entries = new ArrayList<>();
      tree.forEachEntry((key, value) -> entries.add(new NodeTuple(string(key), node(value))));
      return new MappingNode(Tag.MAP, entries, FlowStyle.BLOCK);
    }
    if (tree.isArray()) {
      return new SequenceNode(
          Tag.SEQ, tree.valueStream().map(ManifestWriter::node).toList(), FlowStyle.BLOCK);
    }
    if (tree.isString()) {
      return string(tree.asString());
    }
    String text = tree.toString();
    return new ScalarNode(
        RESOLVER.resolve(NodeId.scalar, text, true), text, null, null, ScalarStyle.PLAIN);
  }

  private static Node string(String text) {
    return new ScalarNode(Tag.STR, text, null, null, style(text));
  }

  /** The emitter adds quotes where the syntax needs them; these are the ones that meaning needs. */
  private static ScalarStyle style(String text) {
    if (!Scalars.resolve(text).isString()
        || text.equals("=")
        || text.equals("<<")
        || Character.isWhitespace(text.charAt(0))
        || text.endsWith("\n\n")
        || text.chars()
            .anyMatch(c -> c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029 || c == 0xFEFF)) {
      return ScalarStyle.DOUBLE_QUOTED;
    }
    return text.contains("\n") ? ScalarStyle.LITERAL : ScalarStyle.PLAIN;
  }
}
