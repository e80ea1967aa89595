package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;

/**
 * Stands in for the kubelet: runs a workload's container as a process, with its arguments,
 * variables, volumes and account. It has another port, on loopback. Where no {@link Container} is
 * possible, volumes are folders, and the account's token comes in a kubeconfig.
 */
final class ChartPod {
  final Path folder;
  private final TestCluster hub;
  private final String namespace;
  private final JsonNode spec;
  private final JsonNode container;

  ChartPod(TestCluster hub, JsonNode workload) {
    this.hub = hub;
    this.namespace = Json.text(workload, "/metadata/namespace");
    this.spec = workload.at("/spec/template/spec");
    this.container = spec.at("/containers/0");
    this.folder = Product.SCRATCH.resolve("pod-" + service());
  }

  String service() {
    return Json.text(container, "/args/0");
  }

  Daemon start(String port) throws IOException {
    return start(port, UnaryOperator.identity());
  }

  /** Agents reach it at that port. */
  Daemon startGateway(String agentsPort) throws IOException {
    String declared = "=0.0.0.0:" + container.at("/ports/1/containerPort").asInt();
    return start(
        Product.freePort(), argument -> argument.replace(declared, "=127.0.0.1:" + agentsPort));
  }

  private Daemon start(String port, UnaryOperator<String> onLoopback) throws IOException {
    List<String> arguments =
        new ArrayList<>(container.path("args").valueStream().map(JsonNode::asString).toList());
    assertThat(arguments.remove("--port=" + declaredPort())).as("%s", arguments).isTrue();
    arguments.replaceAll(argument -> argument.replace("--bind=0.0.0.0", "--bind=127.0.0.1"));
    arguments.replaceAll(onLoopback);
    if (Container.isPossible()) {
      return Daemon.start(inContainer(arguments), port, service());
    }
    for (JsonNode mount : container.path("volumeMounts")) {
      Path volume = volume(Json.text(mount, "/name"));
      String mountPath = Json.text(mount, "/mountPath");
      // The folder may itself be under a mount's path, such as /tmp.
      arguments.replaceAll(
          argument ->
              argument.contains("=" + folder)
                  ? argument
                  : argument.replace("=" + mountPath, "=" + volume));
    }
    return Daemon.start(variables(), port, arguments.toArray(String[]::new));
  }

  /** The route that a probe asks for, once its port is found right. */
  String route(String probe) {
    JsonNode get = container.path(probe).path("httpGet");
    assertThat(Json.text(get, "/port")).isEqualTo(Json.text(container, "/ports/0/name"));
    assertThat(container.path("args")).anyMatch(it -> it.asString().equals("--bind=0.0.0.0"));
    return Json.text(get, "/path");
  }

  private ProcessBuilder inContainer(List<String> arguments) throws IOException {
    Container image = new Container(folder);
    for (JsonNode mount : container.path("volumeMounts")) {
      image.mount(
          volume(Json.text(mount, "/name")),
          Json.text(mount, "/mountPath"),
          mount.path("readOnly").asBoolean(false));
    }
    Map<String, String> variables = declaredVariables();
    if (hasToken()) {
      Path account = volume("kube-api-access");
      JsonNode cluster =
          Json.parse(hub.kubectl("config", "view", "--raw", "-o=json")).at("/clusters/0/cluster");
      Files.write(
          account.resolve("ca.crt"), cluster.path("certificate-authority-data").binaryValue());
      Files.writeString(
          account.resolve("token"),
          hub.kubectl("create", "token", Json.text(spec, "/serviceAccountName"), "-n", namespace));
      image.mount(account, "/var/run/secrets/kubernetes.io/serviceaccount", true);
      URI server = URI.create(Json.text(cluster, "/server"));
      variables.put("KUBERNETES_SERVICE_HOST", server.getHost());
      variables.put("KUBERNETES_SERVICE_PORT", "" + server.getPort());
    }
    return image.command(variables, arguments);
  }

  private boolean hasToken() {
    return spec.path("automountServiceAccountToken").asBoolean(true);
  }

  private int declaredPort() {
    return container.at("/ports/0/containerPort").asInt();
  }

  private Map<String, String> declaredVariables() {
    Map<String, String> variables = new HashMap<>();
    for (JsonNode variable : container.path("env")) {
      JsonNode key = variable.at("/valueFrom/secretKeyRef");
      variables.put(
          Json.text(variable, "/name"),
          key.isObject()
              ? secret(Json.text(key, "/name")).get(Json.text(key, "/key"))
              : Json.text(variable, "/value"));
    }
    return variables;
  }

  private Map<String, String> variables() {
    Map<String, String> variables = declaredVariables();
    String forTests = Product.command(Map.of()).environment().get("JAVA_OPTS");
    variables.merge("JAVA_OPTS", forTests, (own, more) -> own + " " + more);
    variables.put(
        "KUBECONFIG",
        hasToken()
            ? Account.kubeconfig(hub, namespace, Json.text(spec, "/serviceAccountName"))
            : folder.resolve("no-kubeconfig").toString());
    return variables;
  }

  private Path volume(String name) throws IOException {
    Path path = Files.createDirectories(folder.resolve(name));
    for (JsonNode volume : spec.path("volumes")) {
      if (Json.text(volume, "/name").equals(name) && volume.has("secret")) {
        for (var file : secret(Json.text(volume, "/secret/secretName")).entrySet()) {
          Files.writeString(path.resolve(file.getKey()), file.getValue());
        }
      }
    }
    return path;
  }

  private Map<String, String> secret(String name) {
    Map<String, String> data =
        Json.strings(hub.get("secret", namespace, name).orElseThrow().path("data"));
    data.replaceAll(
        (key, value) -> new String(Base64.getDecoder().decode(value), StandardCharsets.UTF_8));
    return data;
  }
}
