package dev.fleetstream.sources.git;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;

/** The files of a checkout. Every path goes through {@link #confine} before it is read. */
public record WorkTree(Path root, Submodules submodules) {
  /** What a source's path names. A leading slash stands for the top of the repository. */
  public Path find(String path) {
    String what = "the path \"" + path + "\"";
    return confine(root, path.replaceFirst("^/+", ""), what)
        .orElseThrow(
            () ->
                new FleetstreamException(
                    what + " is not in the repository. Check it and the ref."));
  }

  /**
   * The real path of a reference from a folder, if it exists. As in kustomize, ".." is taken out
   * before links are followed.
   */
  Optional<Path> confine(Path folder, String reference, String what) {
    try {
      return confine(folder.resolve(reference).normalize(), what);
    } catch (InvalidPathException e) {
      throw new FleetstreamException(
          what + " is not a file name in this host's locale. Use ASCII, or set LANG to C.UTF-8.");
    }
  }

  private Optional<Path> confine(Path path, String what) {
    requireInside(path, what);
    submodules.fetchTowards(path);
    Path real;
    try {
      real = path.toRealPath();
    } catch (IOException absent) {
      return Optional.empty();
    }
    requireInside(real, what);
    return Optional.of(real);
  }

  /** Stops one byte over the limit of a plugin, which is enough for a parser to refuse it. */
  byte[] read(Path file) {
    String what = "the link " + name(file);
    Path real = confine(file, what).filter(Files::isRegularFile).orElseThrow(() -> outside(what));
    try (InputStream bytes = Files.newInputStream(real)) {
      return bytes.readNBytes(Limits.PLUGIN_BYTES + 1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String name(Path path) {
    return path.equals(root) ? "." : root.relativize(path).toString();
  }

  private void requireInside(Path path, String what) {
    if (!path.startsWith(root) || (name(path) + "/").matches("(?is)(.*/)?\\.git/.*")) {
      throw outside(what);
    }
  }

  private static FleetstreamException outside(String what) {
    return new FleetstreamException(
        what + " leads outside the repository's files. Point it at one of them.");
  }
}
