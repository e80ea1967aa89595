package dev.fleetstream.cli;

import dev.fleetstream.cli.shell.LogOptions;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.sandbox.host.SandboxException;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The program. */
@Command(
    name = "fleetstream",
    description = "Keeps add-ons installed and correct across a fleet of Kubernetes clusters.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "",
      "Every flag has a variable: --data-dir is FLEETSTREAM_DATA_DIR.",
      "Exit status: 0 done, 1 failed, 2 wrong usage."
    })
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  Main() {}

  public static void main(String[] args) {
    System.exit(run(Terminal.ofProcess(), args));
  }

  /** Runs one command and returns its exit status. */
  public static int run(Terminal terminal, String... args) {
    CommandLine program =
        Commands.tree(terminal, args)
            .setOut(terminal.out())
            .setErr(terminal.err())
            .setExpandAtFiles(false)
            .setInterpolateVariables(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setUsageHelpWidth(100)
            .setColorScheme(
                CommandLine.Help.defaultColorScheme(terminal.showsColour() ? Ansi.ON : Ansi.OFF))
            .setDefaultValueProvider(argument -> variable(terminal, argument))
            .setParameterExceptionHandler((fault, given) -> misused(terminal, fault, given))
            .setExecutionStrategy(Main::execute)
            .setExecutionExceptionHandler((fault, command, parsed) -> failed(terminal, fault));
    String release = Main.class.getPackage().getImplementationVersion();
    program.getCommandSpec().version("fleetstream " + Objects.toString(release, "(unpackaged)"));
    Examples.addTo(program);
    return program.execute(args);
  }

  private static @Nullable String variable(Terminal terminal, ArgSpec argument) {
    if (!(argument instanceof OptionSpec option) || option.usageHelp() || option.versionHelp()) {
      return null;
    }
    String name = option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
    return terminal.variable("FLEETSTREAM_" + name).orElse(null);
  }

  private static int execute(ParseResult parsed) {
    parsed.asCommandLineList().forEach(LogOptions::apply);
    return new RunLast().execute(parsed);
  }

  private static int misused(Terminal terminal, ParameterException fault, String[] args) {
    CommandLine command = fault.getCommandLine();
    StringWriter advice = new StringWriter();
    PrintWriter err = new PrintWriter(advice);
    if (UnmatchedArgumentException.printSuggestions(fault, err)
        || command.getSubcommands().isEmpty()) {
      err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    } else {
      command.usage(err, Ansi.OFF);
    }
    LogOptions.applyDespiteErrors(command, args);
    terminal.error(fault.getMessage() + "\n" + advice.toString().stripTrailing(), null);
    return ExitCode.USAGE;
  }

  private static int failed(Terminal terminal, Exception fault) {
    if (fault instanceof FleetstreamException || fault instanceof SandboxException) {
      terminal.error(String.valueOf(fault.getMessage()), null);
    } else {
      terminal.error("an unexpected fault. Please report it with these lines:", fault);
    }
    return ExitCode.SOFTWARE;
  }
}
