package dev.fleetstream.cli.options;

import java.util.LinkedHashSet;
import java.util.Set;
import picocli.CommandLine.Option;

/** The flags of the commands that reach members. */
public final class MemberOptions {
  @Option(
      names = "--allow-exec",
      paramLabel = "NAME",
      split = ",",
      description = "Let kubeconfig Secrets run this credential plugin, such as aws.")
  Set<String> allowedExec = new LinkedHashSet<>();

  public Set<String> allowedExec() {
    return allowedExec;
  }
}
