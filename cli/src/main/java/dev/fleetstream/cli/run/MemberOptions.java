package dev.fleetstream.cli.run;

import java.util.LinkedHashSet;
import java.util.Set;
import picocli.CommandLine.Option;

/** The flags of the services that reach members. */
final class MemberOptions {
  @Option(
      names = "--allow-exec",
      paramLabel = "NAME",
      split = ",",
      description = "Let kubeconfig Secrets run this credential plugin, such as aws.")
  Set<String> allowedExec = new LinkedHashSet<>();
}
