package dev.fleetstream.cli.plugin;

import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.options.Names;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.cli.shell.WriteResult;
import dev.fleetstream.kube.manifest.ManifestWriter;
import dev.fleetstream.schemas.resource.LabelSelector;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.ObjectNode;

/** {@code fleetstream plugin apply}. */
@Command(
    name = "apply",
    description = {
      "Create or update a plugin from plain manifests, taken literally.",
      "An omitted flag keeps its value, and so does the rest of the plugin's spec."
    })
public final class PluginApplyCommand implements Runnable {
  private final Terminal terminal;
  @Spec CommandSpec command;
  @Mixin HubOptions hub;

  @Parameters(
      paramLabel = "NAME",
      converter = Names.Resource.class,
      description = "The plugin's name.")
  String name;

  @Option(
      names = {"-f", "--filename"},
      required = true,
      arity = "1..*",
      paramLabel = "PATH",
      description = "Files, folders of .yaml, .yml and .json files, or - for standard input.")
  List<Path> paths;

  @Option(
      names = {"-R", "--recursive"},
      fallbackValue = "true",
      description = "Also read the folders within folders.")
  boolean recursive;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      converter = Names.Namespace.class,
      description = "The namespace of objects that name none. It is created if missing.")
  @Nullable String namespace;

  @Option(
      names = {"-l", "--selector"},
      paramLabel = "SELECTOR",
      converter = SelectorSyntax.class,
      description = "Install on clusters with these labels, such as 'env=prod,region in (eu,us)'.")
  @Nullable LabelSelector selector;

  @Option(names = "--all-clusters", fallbackValue = "true", description = "Install everywhere.")
  boolean allClusters;

  @Option(
      names = "--dry-run",
      fallbackValue = "true",
      description = "Print YAML for kubectl apply --server-side instead. It needs no hub.")
  boolean dryRun;

  public PluginApplyCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    if (allClusters && selector != null) {
      throw new ParameterException(
          command.commandLine(), "--selector and --all-clusters exclude each other");
    }
    List<ObjectNode> objects =
        new ManifestFiles(terminal, recursive, Objects.toString(namespace, "")).read(paths);
    PluginRequest request =
        new PluginRequest(
            name, objects, namespace, allClusters ? new LabelSelector(null, null) : selector);
    if (dryRun) {
      print(request);
      explainPlacement(request);
      return;
    }
    WriteResult written = new PluginUpload(BlockingClient.hub(hub.client()), request).run();
    terminal.result(
        "plugin %s %s (%d %s)"
            .formatted(name, written, objects.size(), objects.size() == 1 ? "object" : "objects"));
    if (written == WriteResult.created) {
      explainPlacement(request);
    }
  }

  private void print(PluginRequest request) {
    List<Shard> shards = new Sharder(name, "", true).pack(request.objects());
    List<ObjectNode> documents = new ArrayList<>(shards.stream().map(Shard::manifest).toList());
    documents.add(request.appliedTo(request.blank(), shards));
    terminal.result(ManifestWriter.write(documents));
    if (shards.stream().anyMatch(Shard::isSecret)) {
      terminal.note("The output holds Secrets, compressed but not encrypted. Commit it with care.");
    }
  }

  private void explainPlacement(PluginRequest request) {
    if (request.selector() == null) {
      terminal.note(
          "With no --selector or --all-clusters, %s installs only where a FleetCluster names it in spec.plugins."
              .formatted(name));
    }
  }
}
