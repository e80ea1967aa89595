package dev.fleetstream.sources.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.git.RemoteInputs.Base;
import dev.fleetstream.sources.process.FetchContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Finds the repositories that kustomize clones, in git's own trace. That shows the bases of bases
 * too, and leaves the reading of their addresses to kustomize.
 */
public record RemoteBases(FetchContext context, GitRemote remote) {
  /** The output of a build, and the commits that the bases had just after it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Build(byte[] output, List<Base> bases) {}

  /** The same bases, each at the commit that its ref names now. */
  public List<Base> refresh(List<Base> bases) {
    return bases.stream().map(base -> resolve(base.url(), base.ref())).toList();
  }

  Build trace(Supplier<byte[]> kustomize) {
    Path trace = context.write("git-trace", "");
    context.set("GIT_TRACE2_EVENT", trace.toString());
    context.set("GIT_TRACE2_REDACT", "0");
    byte[] output = kustomize.get();
    context.set("GIT_TRACE2_EVENT", "0");

    List<List<String>> cloned = new ArrayList<>();
    String url = "";
    for (List<String> command : commands(trace)) {
      String last = command.get(command.size() - 1);
      if (command.contains("remote") && command.contains("add")) {
        url = last;
      } else if (command.contains("fetch")) {
        cloned.add(List.of(url, last));
      }
    }
    return new Build(
        output, cloned.stream().distinct().map(base -> resolve(base.get(0), base.get(1))).toList());
  }

  private Base resolve(String url, String ref) {
    return new Base(url, ref, remote.commitOfBase(url, ref));
  }

  /**
   * The git commands that kustomize itself ran. Those that git started in turn have a slash in
   * their session id.
   */
  private static List<List<String>> commands(Path trace) {
    try {
      return new String(Files.readAllBytes(trace), UTF_8)
          .lines()
          .filter(line -> line.startsWith("{\"event\":\"start\""))
          .map(Json::parse)
          .filter(event -> !Json.text(event, "/sid").contains("/"))
          .map(event -> event.path("argv").valueStream().map(JsonNode::asString).toList())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
