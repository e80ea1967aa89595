package dev.fleetstream.cli.run;

import dev.fleetstream.kafka.registry.RegistryAddress;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags that choose a schema registry, whose ids the records then carry. */
public final class RegistryOptions {
  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = "--schema-registry",
      paramLabel = "URL",
      description = "Register the schemas there, and use its ids. Default: Fleetstream's own ids.")
  @Nullable String url;

  @Option(
      names = "--schema-registry-auth",
      paramLabel = "USER:PASSWORD",
      description = "The registry's login. Prefer the variable, which process lists do not show.")
  @Nullable String login;

  /** Null for the built-in ids. */
  public @Nullable RegistryAddress address() {
    if (url == null && login != null) {
      throw new ParameterException(
          command.commandLine(), "--schema-registry-auth needs --schema-registry");
    }
    try {
      return url == null ? null : RegistryAddress.parse(url, login);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command.commandLine(), e.getMessage());
    }
  }
}
