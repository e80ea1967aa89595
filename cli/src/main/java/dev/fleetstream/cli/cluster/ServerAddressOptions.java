package dev.fleetstream.cli.cluster;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags of `cluster add` for the address that is stored. */
final class ServerAddressOptions {
  private static final String FLAG = "--server";

  @Option(
      names = FLAG,
      paramLabel = "URL",
      description =
          "The address by which the services reach the member. Default: the context's. It is not"
              + " read from FLEETSTREAM_SERVER.")
  @Nullable String server;

  @Option(
      names = "--skip-server-check",
      fallbackValue = "true",
      description =
          "Store the --server or --gateway without trying it, as only the services can reach it.")
  boolean skipCheck;

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  /** With no slash at the end. The flag's variable is passed over: it names the read API. */
  Optional<String> given() {
    if (server == null || !command.commandLine().getParseResult().hasMatchedOption(FLAG)) {
      return Optional.empty();
    }
    if (!server.matches("https://[^\\s@?#/]+(/[^\\s?#]*)?")) {
      throw new ParameterException(
          command.commandLine(), "--server should read like https://HOST:6443");
    }
    return Optional.of(server.replaceAll("/+$", ""));
  }
}
