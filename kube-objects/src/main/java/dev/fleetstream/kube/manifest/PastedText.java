package dev.fleetstream.kube.manifest;

import dev.fleetstream.schemas.FleetstreamException;
import java.util.List;
import java.util.Optional;

/** Names what a web page or another language leaves in a file, and a parser reports obscurely. */
final class PastedText {
  private PastedText() {}

  /** Looks at two lines before it too, because a stray line runs on into the next as plain text. */
  static Optional<FleetstreamException> faultNear(InputErrors errors, String text, int line) {
    int first = Math.max(1, line - 2);
    List<String> lines = text.lines().skip(first - 1).limit(line - first + 1).toList();
    for (int index = 0; index < lines.size(); index++) {
      Optional<String> problem = problem(lines.get(index).strip());
      if (problem.isPresent()) {
        return Optional.of(errors.fault(first + index, problem.get()));
      }
    }
    return Optional.empty();
  }

  private static Optional<String> problem(String line) {
    if (line.startsWith("```")) {
      return Optional.of("this is a Markdown fence (```). Remove it");
    }
    if (line.startsWith("//")) {
      return Optional.of("neither YAML nor JSON has // comments. Remove it, or start it with #");
    }
    if (line.startsWith("\u00A0") || line.contains(":\u00A0")) {
      return Optional.of("there is a no-break space (U+00A0). Replace it with a plain space");
    }
    return Optional.empty();
  }
}
