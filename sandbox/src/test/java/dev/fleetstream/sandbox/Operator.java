package dev.fleetstream.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Someone with kubectl and one of the sandbox's kubeconfigs. */
public record Operator(Path binary, Path kubeconfig) {
  public static Operator of(ControlPlanes planes, String name) {
    return new Operator(planes.kubectl(), planes.kubeconfig(name));
  }

  /** Returns both output streams, whether kubectl succeeds or not. */
  public String kubectl(String line) throws IOException {
    return run(line, "");
  }

  public String create(String yaml) throws IOException {
    return run("create -f -", yaml);
  }

  public JsonNode get(String object) throws IOException {
    return JsonMapper.shared().readTree(kubectl("get -o json --show-managed-fields " + object));
  }

  private String run(String line, String input) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(binary.toString());
    command.add("--kubeconfig=" + kubeconfig);
    command.add("--cache-dir=" + kubeconfig.resolveSibling("kubectl-cache"));
    command.addAll(List.of(line.split(" ")));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write(input.getBytes(UTF_8));
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    process.onExit().join();
    return output.strip();
  }
}
