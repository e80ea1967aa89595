package dev.fleetstream.cli.shell;

import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;

/** The flag of every command that stays up. */
public final class LogOptions {
  private static final String FLAG = "--log-format";

  enum Format {
    TEXT,
    JSON
  }

  @Option(
      names = FLAG,
      paramLabel = "FORMAT",
      description = "text, or json for one object a line on standard error. Default: text.")
  Format format = Format.TEXT;

  /** Switches to JSON if a command that has been parsed asks for it. */
  public static void apply(CommandLine command) {
    OptionSpec option = command.getCommandSpec().findOption(FLAG);
    if (option != null && option.getValue() == Format.JSON) {
      JsonLogs.start();
    }
  }

  /** The same after wrong usage, at which parsing may have stopped short of the flag. */
  public static void applyDespiteErrors(CommandLine command, String[] args) {
    if (command.getCommandSpec().findOption(FLAG) != null) {
      CommandLine program = command.getCommandSpec().root().commandLine();
      program.getCommandSpec().parser().collectErrors(true);
      command.getCommandSpec().parser().collectErrors(true);
      program.parseArgs(args);
      apply(command);
      // Variables are read only after a parse without errors.
      OptionSpec option = command.getCommandSpec().findOption(FLAG);
      if (option.originalStringValues().isEmpty()
          && "json".equalsIgnoreCase(option.defaultValueString())) {
        JsonLogs.start();
      }
    }
  }
}
