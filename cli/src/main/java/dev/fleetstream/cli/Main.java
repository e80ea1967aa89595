package dev.fleetstream.cli;

import dev.fleetstream.cli.cluster.ClusterAddCommand;
import dev.fleetstream.cli.demo.DemoCommand;
import dev.fleetstream.cli.plugin.ApproveCommand;
import dev.fleetstream.cli.plugin.PluginApplyCommand;
import dev.fleetstream.cli.plugin.RolloutCommand;
import dev.fleetstream.cli.read.AuditCommand;
import dev.fleetstream.cli.read.DoctorCommand;
import dev.fleetstream.cli.read.ExplainCommand;
import dev.fleetstream.cli.read.ExportCommand;
import dev.fleetstream.cli.read.HistoryCommand;
import dev.fleetstream.cli.read.PlanCommand;
import dev.fleetstream.cli.read.ReplayCommand;
import dev.fleetstream.cli.read.RolloutStatusCommand;
import dev.fleetstream.cli.read.StatusCommand;
import dev.fleetstream.cli.read.WaitCommand;
import dev.fleetstream.cli.run.AgentCommand;
import dev.fleetstream.cli.run.ApplierCommand;
import dev.fleetstream.cli.run.ConsoleCommand;
import dev.fleetstream.cli.run.EventSourceCommand;
import dev.fleetstream.cli.run.ReconcilerCommand;
import dev.fleetstream.cli.run.UpCommand;
import dev.fleetstream.cli.shell.LogOptions;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.sandbox.SandboxException;
import dev.fleetstream.schemas.FleetstreamException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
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

  @Command(name = "cluster", description = "Register members.", synopsisSubcommandLabel = "COMMAND")
  static final class Cluster {}

  @Command(name = "plugin", description = "Define plugins.", synopsisSubcommandLabel = "COMMAND")
  static final class Plugin {}

  private Main() {}

  public static void main(String[] args) {
    System.exit(run(Terminal.ofProcess(), args));
  }

  /** Runs one command and returns its exit status. */
  public static int run(Terminal terminal, String... args) {
    CommandLine program =
        new CommandLine(new Main())
            .addSubcommand(new DemoCommand(terminal))
            .addSubcommand(new UpCommand(terminal))
            .addSubcommand(
                new CommandLine(new Cluster()).addSubcommand(new ClusterAddCommand(terminal)))
            .addSubcommand(
                new CommandLine(new Plugin()).addSubcommand(new PluginApplyCommand(terminal)))
            .addSubcommand(new ApproveCommand(terminal))
            .addSubcommand(
                new CommandLine(new RolloutCommand(terminal))
                    .addSubcommand(new RolloutStatusCommand(terminal)))
            .addSubcommand(new StatusCommand(terminal))
            .addSubcommand(new WaitCommand(terminal))
            .addSubcommand(new AuditCommand(terminal))
            .addSubcommand(new HistoryCommand(terminal))
            .addSubcommand(new ExplainCommand(terminal))
            .addSubcommand(new PlanCommand(terminal))
            .addSubcommand(new ExportCommand(terminal))
            .addSubcommand(new ReplayCommand(terminal))
            .addSubcommand(new DoctorCommand(terminal))
            .addSubcommand(new EventSourceCommand(terminal))
            .addSubcommand(new ReconcilerCommand(terminal))
            .addSubcommand(new ApplierCommand(terminal))
            .addSubcommand(new ConsoleCommand(terminal))
            .addSubcommand(new AgentCommand(terminal))
            .setOut(terminal.out())
            .setErr(terminal.err())
            .setExpandAtFiles(false)
            .setInterpolateVariables(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setUsageHelpWidth(100)
            .setDefaultValueProvider(argument -> variable(terminal, argument))
            .setParameterExceptionHandler((fault, given) -> misused(terminal, fault, given))
            .setExecutionStrategy(Main::execute)
            .setExecutionExceptionHandler((fault, command, parsed) -> failed(terminal, fault));
    String release = Main.class.getPackage().getImplementationVersion();
    program.getCommandSpec().version("fleetstream " + Objects.toString(release, "(unpackaged)"));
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
    UnmatchedArgumentException.printSuggestions(fault, err);
    if (command.getSubcommands().isEmpty()) {
      err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    } else {
      command.usage(err);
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
