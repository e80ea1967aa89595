package dev.fleetstream.sources;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.manifest.ManifestReader;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;
import tools.jackson.databind.node.ObjectNode;

/**
 * A folder that kustomize builds. Kustomize keeps a kustomization's files within its folder, and a
 * remote base within its clone, but lets a local base be anywhere. So those are checked here first.
 */
record Kustomization(WorkTree tree, Path folder) {
  private static final List<String> FILES =
      List.of("kustomization.yaml", "kustomization.yml", "Kustomization");
  private static final List<String> FIELDS_WITH_FOLDERS =
      List.of("resources", "bases", "components", "generators", "transformers", "validators");

  static boolean isIn(Path folder) {
    return !files(folder).isEmpty();
  }

  List<ObjectNode> build(Job job, Path kustomize) {
    confine();
    byte[] output =
        job.run(
            folder,
            List.of(
                kustomize.toString(), "build", "--load-restrictor=LoadRestrictionsRootOnly", "."),
            "Mend the kustomization. Plugins, functions and helmCharts are switched off.");
    return ManifestReader.read("the output of kustomize", output);
  }

  private void confine() {
    Set<Path> seen = new HashSet<>(Set.of(folder));
    Deque<Path> pending = new ArrayDeque<>(seen);
    while (!pending.isEmpty()) {
      Path current = pending.remove();
      for (Path file : files(current)) {
        // Addresses and inline plugins too: kustomize takes for a path what it cannot parse as one.
        for (String entry : entries(file)) {
          String shown = Addresses.shown(entry.lines().findFirst().orElse(""));
          tree.confine(current, entry, tree.name(file) + ": \"" + shown + "\"")
              .filter(Files::isDirectory)
              .filter(seen::add)
              .ifPresent(pending::add);
        }
      }
    }
  }

  private static List<Path> files(Path folder) {
    return FILES.stream()
        .map(folder::resolve)
        .filter(file -> Files.exists(file, LinkOption.NOFOLLOW_LINKS))
        .toList();
  }

  /**
   * Errs on the side of too many, where Go's parser might choose differently: it takes keys in any
   * case, and every one of the keys that are repeated or merged.
   */
  private List<String> entries(Path file) {
    Deque<Node> pending = new ArrayDeque<>();
    try {
      new Yaml()
          .composeAll(new UnicodeReader(new ByteArrayInputStream(tree.read(file))))
          .forEach(pending::add);
    } catch (YAMLException e) {
      throw new FleetstreamException(
          tree.name(file) + " is not valid YAML, or is too large. Run kustomize build to see why.");
    }
    List<String> entries = new ArrayList<>();
    Set<Node> seen = new HashSet<>();
    while (!pending.isEmpty()) {
      Node node = pending.remove();
      if (!seen.add(node)) {
        continue;
      }
      if (node instanceof SequenceNode merged) {
        pending.addAll(merged.getValue());
      } else if (node instanceof MappingNode fields) {
        for (NodeTuple field : fields.getValue()) {
          String key = text(file, field.getKeyNode());
          if (key.equals("<<")) {
            pending.add(field.getValueNode());
          } else if (FIELDS_WITH_FOLDERS.stream().anyMatch(key::equalsIgnoreCase)
              && field.getValueNode() instanceof SequenceNode list) {
            list.getValue().forEach(item -> entries.add(text(file, item)));
          }
        }
      }
    }
    return entries;
  }

  private String text(Path file, Node node) {
    if (node instanceof ScalarNode scalar && !scalar.getTag().equals(Tag.BINARY)) {
      return scalar.getValue();
    }
    throw new FleetstreamException(
        "%s: line %s: a field's name or a path is not plain text. Write it as a string."
            .formatted(tree.name(file), node.getStartMark().getLine() + 1));
  }
}
