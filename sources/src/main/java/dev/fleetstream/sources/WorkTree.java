package dev.fleetstream.sources;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.manifest.ManifestReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** The files of a checkout. Every path goes through {@link #confine} before it is read. */
record WorkTree(Path root) {
  private static final Pattern MANIFEST = Pattern.compile("(?s).*\\.(yaml|yml|json)");

  /** What a source's path names. A leading slash stands for the top of the repository. */
  Path find(String path) {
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
    Path real;
    try {
      real = path.toRealPath();
    } catch (IOException absent) {
      return Optional.empty();
    }
    requireInside(real, what);
    return Optional.of(real);
  }

  /** The objects in a file, or in the manifests under a folder. Hidden names are passed over. */
  List<ObjectNode> manifests(Path start) {
    List<Path> files = Files.isDirectory(start) ? manifestsUnder(start) : List.of(start);
    if (files.isEmpty()) {
      throw new FleetstreamException(
          "\"%s\" has no kustomization and no .yaml, .yml or .json file. Check the path."
              .formatted(name(start)));
    }
    ManifestReader reader = new ManifestReader();
    return files.stream().flatMap(file -> reader.next(name(file), read(file)).stream()).toList();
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

  private List<Path> manifestsUnder(Path folder) {
    try (Stream<Path> tree = Files.walk(folder)) {
      return tree.filter(file -> MANIFEST.matcher(file.toString()).matches())
          .filter(file -> !("/" + folder.relativize(file)).contains("/."))
          .filter(file -> !Files.isDirectory(file, LinkOption.NOFOLLOW_LINKS))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
