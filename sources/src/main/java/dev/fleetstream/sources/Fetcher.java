package dev.fleetstream.sources;

import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.Source;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Fetches and renders sources. Its methods block, may be called from many threads, and end early if
 * the thread is interrupted. They fail with a {@link FleetstreamException} that names the source,
 * reads the same on a retry, and holds no secret.
 */
public final class Fetcher implements AutoCloseable {
  private final Programs programs;
  private final Workspace workspace;
  private final Downloader downloader;
  private final Charts charts;

  public Fetcher(Programs programs) {
    this(programs, System.getenv(), Path.of(System.getProperty("java.io.tmpdir")), Bounds.DEFAULT);
  }

  Fetcher(Programs programs, Map<String, String> environment, Path temp, Bounds bounds) {
    this.programs = programs;
    workspace = new Workspace(temp, environment, bounds);
    downloader = new Downloader(environment, bounds.time());
    charts = new Charts(downloader);
  }

  /** The objects in the file at an HTTP or HTTPS address. */
  public List<ObjectNode> url(String address, @Nullable String sha256, Credentials c) {
    return about(
        Addresses.shown(address),
        () -> {
          byte[] file = downloader.get(Addresses.http(address), c, Limits.PLUGIN_BYTES);
          String actual = Sha256.of(file);
          if (sha256 != null && !actual.equalsIgnoreCase(sha256.replaceFirst("^sha256:", ""))) {
            throw new FleetstreamException(
                "its SHA-256 is %s, not %s. If the file was meant to change, update sha256."
                    .formatted(actual, sha256));
          }
          return ManifestReader.read("the file", file);
        });
  }

  /**
   * The commit that a ref names now, without fetching it. A commit's id is returned unchecked.
   *
   * @param ref a branch, a tag, a full commit id, or null for the default branch
   */
  public String commit(String url, @Nullable String ref, Credentials c) {
    return inJob(Addresses.shown(url), c, job -> new GitRemote(job, url, c).resolve(ref).commit());
  }

  /** The remote bases of a source's last checkout, each at the commit that its ref names now. */
  public List<RemoteInputs.Base> bases(String url, List<RemoteInputs.Base> bases, Credentials c) {
    return bases.isEmpty()
        ? bases
        : inJob(
            Addresses.shown(url),
            c,
            job -> new RemoteBases(job, new GitRemote(job, url, c)).refresh(bases));
  }

  /**
   * The objects at a path: one file, a kustomization, or all the manifests under a folder.
   *
   * @param expected what {@link #bases} has just given, or none
   */
  public Checkout git(Source.Git source, List<RemoteInputs.Base> expected, Credentials c) {
    return inJob(
        Addresses.shown(source.url()),
        c,
        job -> {
          Path folder = job.path("repository");
          GitRemote remote = new GitRemote(job, source.url(), c);
          String commit = remote.checkOut(source.ref(), folder);
          WorkTree tree = new WorkTree(folder, new Submodules(remote, folder));
          Path start = tree.find(Objects.toString(source.path(), ""));
          Exclusions exclusions =
              new Exclusions(start, Objects.requireNonNullElse(source.exclude(), List.of()));
          return Kustomization.files(start).stream().allMatch(exclusions::cover)
              ? new Checkout(
                  commit, new ManifestFolder(tree, start, exclusions).objects(), RemoteInputs.NONE)
              : new Kustomization(tree, start)
                  .build(
                      job,
                      find(programs.kustomize()),
                      new RemoteBases(job, remote),
                      commit,
                      expected);
        });
  }

  /**
   * Resolves a version, and reads the chart.
   *
   * @param version exact, a range, or null for the latest that is not a pre-release
   */
  public ChartInfo chart(String repository, String chart, @Nullable String version, Credentials c) {
    return inJob(
        where(repository, chart),
        c,
        job -> charts.resolve(helm(job), new ChartName(repository, chart), version, c).info());
  }

  /** Of the very chart that a release is rendered from. */
  public ChartInfo chart(Release release, Credentials c) {
    return inJob(
        where(release.repository(), release.chart()),
        c,
        job -> charts.pinned(helm(job), release, c).info());
  }

  /** Runs helm template. */
  public ChartOutput render(Release release, Credentials c, Lookups lookups) {
    return inJob(
        where(release.repository(), release.chart()),
        c,
        job -> {
          Helm helm = helm(job);
          ChartArchive archive = charts.pinned(helm, release, c);
          return new SecretValues(release.secretValues())
              .render(release.values(), new HelmTemplate(helm, archive, release, lookups)::run);
        });
  }

  /** Ends the programs that are running, and removes the work folder. */
  @Override
  public void close() {
    workspace.close();
  }

  private Helm helm(Job job) {
    return new Helm(job, () -> find(programs.helm()));
  }

  private <T> T inJob(String where, Credentials credentials, Function<Job, T> work) {
    return about(where, () -> workspace.run(credentials, work));
  }

  private static String where(String repository, String chart) {
    return "chart " + Addresses.shown(chart) + " of " + Addresses.shown(repository);
  }

  private static Path find(Supplier<Path> program) {
    try {
      return program.get().toAbsolutePath();
    } catch (RuntimeException e) {
      throw new FleetstreamException(Objects.toString(e.getMessage(), e.toString()), e);
    }
  }

  private static <T> T about(String where, Supplier<T> work) {
    try {
      return work.get();
    } catch (FleetstreamException e) {
      throw new FleetstreamException(where + ": " + e.getMessage(), e);
    }
  }
}
