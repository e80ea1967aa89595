package dev.fleetstream.sources.git;

import dev.fleetstream.schemas.FleetstreamException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.regex.PatternSyntaxException;

/**
 * A Git source's exclude. As in .gitignore, a pattern with no slash inside matches at any depth.
 */
public final class Exclusions {
  private final Path folder;
  private final List<PathMatcher> matchers;

  public Exclusions(Path folder, List<String> patterns) {
    this.folder = folder;
    this.matchers = patterns.stream().map(Exclusions::matcher).toList();
  }

  /** Whether a path under the folder matches, or a folder that holds it. */
  public boolean cover(Path path) {
    for (Path part = folder.getRoot().resolve(folder.relativize(path));
        part.getParent() != null;
        part = part.getParent()) {
      for (PathMatcher matcher : matchers) {
        if (matcher.matches(part)) {
          return true;
        }
      }
    }
    return false;
  }

  /** The pattern that matches this path under the folder. */
  String patternFor(Path path) {
    return folder.relativize(path).toString().replaceAll("[*?\\[{\\\\]|^!", "\\\\$0");
  }

  private static PathMatcher matcher(String pattern) {
    String glob = pattern.strip().replaceFirst("(?<=.)/+$", "");
    glob = glob.contains("/") ? "/" + glob.replaceFirst("^\\.?/+", "") : "**/" + glob;
    if (pattern.strip().startsWith("!")) {
      throw invalid(pattern);
    }
    try {
      return FileSystems.getDefault()
          .getPathMatcher(
              "glob:" + glob.replace("/**/", "{/,/**/}").replaceFirst("(?<=.)/\\*\\*$", "{,/**}"));
    } catch (PatternSyntaxException e) {
      throw invalid(pattern);
    }
  }

  private static FleetstreamException invalid(String pattern) {
    return new FleetstreamException(
        "exclude: \"%s\" is not a valid pattern. Give a name or a glob, such as values.yaml or ci/**, with no leading !."
            .formatted(pattern));
  }
}
