package dev.fleetstream.cli;

import dev.fleetstream.cli.shell.Terminal;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code fleetstream completion}. */
@Command(
    name = "completion",
    description = "Print a script that completes commands and flags in a shell.")
final class CompletionCommand implements Runnable {
  /** One script serves both. */
  enum Shell {
    bash,
    zsh
  }

  private final Terminal terminal;

  @Parameters(paramLabel = "SHELL", arity = "0..1", description = "bash (the default) or zsh.")
  Shell shell = Shell.bash;

  CompletionCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    terminal.result(AutoComplete.bash("fleetstream", Commands.tree(terminal)));
  }
}
