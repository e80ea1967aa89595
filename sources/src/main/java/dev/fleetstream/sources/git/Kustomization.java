package dev.fleetstream.sources.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fleetstream.kube.manifest.Ciphertext;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.process.FetchContext;
import dev.fleetstream.sources.remote.SourceUrls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A folder that kustomize builds. Kustomize keeps a kustomization's files within its folder, and a
 * remote base within its clone, but lets a local base be anywhere. So those are checked here first.
 *
 * <p>A file from elsewhere in the repository is linked into the folder. Lifting kustomize's
 * restriction instead would let a path that is made during the build name any file of the host.
 */
public final class Kustomization {
  static final List<String> FILES =
      List.of("kustomization.yaml", "kustomization.yml", "Kustomization");
  private static final int BUILDS = 4;

  private final WorkTree tree;
  private final Path folder;
  private final Set<Path> inputs = new LinkedHashSet<>();
  private final List<String> addresses = new ArrayList<>();
  private int links;

  public Kustomization(WorkTree tree, Path folder) {
    this.tree = tree;
    this.folder = folder;
  }

  public static List<Path> files(Path folder) {
    return FILES.stream()
        .map(folder::resolve)
        .filter(file -> Files.exists(file, LinkOption.NOFOLLOW_LINKS))
        .toList();
  }

  /**
   * Kustomize does not say which commit of a base it took. So a build counts once the bases have
   * had the same commits before and after it.
   *
   * @param expected commits that were looked up before this call, which may spare a build
   */
  public Checkout build(
      FetchContext context,
      Path kustomize,
      RemoteBases bases,
      String commit,
      List<RemoteInputs.Base> expected) {
    prepare();
    List<RemoteInputs.Base> before = expected;
    for (int i = 0; i < BUILDS; i++) {
      Instant started = Instant.now();
      RemoteBases.Build build = bases.trace(() -> run(context, kustomize));
      RemoteInputs remote = new RemoteInputs(build.bases(), false, started);
      if (!remote.canChange() || build.bases().equals(before)) {
        boolean files = addresses.stream().anyMatch(address -> isFile(address, build.bases()));
        return new Checkout(
            commit,
            ManifestReader.read("the output of kustomize", build.output()),
            files || !build.bases().isEmpty()
                ? new RemoteInputs(build.bases(), files, started)
                : RemoteInputs.NONE);
      }
      before = build.bases();
    }
    throw new FleetstreamException(
        "a remote base got a new commit during each of %s builds. Give it a ref that moves less often."
            .formatted(BUILDS));
  }

  private static boolean isFile(String address, List<RemoteInputs.Base> bases) {
    return address.matches("[^?]*\\.(yaml|yml|json)(\\?.*)?")
        || bases.stream().noneMatch(base -> address.startsWith(base.url()));
  }

  private byte[] run(FetchContext context, Path kustomize) {
    try {
      return context.run(
          folder,
          List.of(kustomize.toString(), "build", "--load-restrictor=LoadRestrictionsRootOnly", "."),
          "Fix the kustomization. Plugins, functions and helmCharts are switched off.");
    } catch (FleetstreamException e) {
      throw inputs.stream()
          .filter(file -> Ciphertext.isIn(new String(tree.read(file), ISO_8859_1)))
          .findFirst()
          .map(
              file ->
                  new FleetstreamException(
                      "%s is encrypted with SOPS. %s. %s"
                          .formatted(tree.name(file), Ciphertext.REMEDY, e.getMessage())))
          .orElse(e);
    }
  }

  private void prepare() {
    Set<Path> seen = new HashSet<>(Set.of(folder));
    Deque<Path> pending = new ArrayDeque<>(seen);
    List<KustomizationFile> kustomizations = new ArrayList<>();
    while (!pending.isEmpty()) {
      Path current = pending.remove();
      for (Path path : files(current)) {
        KustomizationFile file = new KustomizationFile(tree, path);
        kustomizations.add(file);
        inputs.add(path);
        for (KustomizationFile.Reference reference : file.references()) {
          follow(current, tree.name(path), reference).filter(seen::add).ifPresent(pending::add);
        }
        if (file.configuresPlugins()) {
          // Their own paths are not known before the build.
          tree.submodules().fetchUnder(current, any -> true);
        }
      }
    }
    // Last, as one of them may be a link to another.
    kustomizations.forEach(KustomizationFile::saveIfChanged);
  }

  /** Returns the folder, if the reference is to a local base. */
  private Optional<Path> follow(Path from, String origin, KustomizationFile.Reference reference) {
    String text = reference.path();
    if (text.matches("https?://.*")) {
      addresses.add(text);
    }
    // Addresses and inline plugins are checked too, as kustomize treats as a path whatever it
    // cannot parse as one of those.
    String shown = SourceUrls.shown(text.lines().findFirst().orElse(""));
    Optional<Path> target = tree.confine(from, text, origin + ": \"" + shown + "\"");
    target
        .filter(Files::isRegularFile)
        .ifPresent(
            file -> {
              inputs.add(file);
              if (!file.startsWith(from)) {
                reference.replace().accept(link(from, file, Path.of(text).getFileName()));
              }
            });
    return target.filter(path -> reference.mayBeFolder() && Files.isDirectory(path));
  }

  /** Links the file into the folder under its own name, which a generator uses as the key. */
  private String link(Path from, Path file, Path name) {
    Path holder;
    do {
      holder = from.resolve(".linked-" + ++links);
    } while (Files.exists(holder, LinkOption.NOFOLLOW_LINKS));
    try {
      return from.relativize(Files.createLink(Files.createDirectory(holder).resolve(name), file))
          .toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
