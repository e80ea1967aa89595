package dev.fleetstream.access.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.ExecEnvVar;
import io.fabric8.kubernetes.client.Config;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Runs a kubeconfig's exec plugin, with its arguments as they are and no shell between. */
final class CredentialPlugin {
  private static final int LIMIT_SECONDS = 60;
  private static final int OUTPUT_BYTES = 1 << 20;
  private static final Duration EXPIRY_MARGIN = Duration.ofSeconds(10);

  private final String origin;
  private final ExecConfig exec;
  private final String command;
  private final ProcessBuilder.Redirect errors;

  private CredentialPlugin(
      String origin, ExecConfig exec, String command, ProcessBuilder.Redirect errors) {
    this.origin = origin;
    this.exec = exec;
    this.command = command;
    this.errors = errors;
  }

  /** It may ask the user to log in, so it writes to the terminal. */
  static CredentialPlugin own(String origin, ExecConfig exec, Path kubeconfig) {
    String command = requireNonNullElse(exec.getCommand(), "");
    return new CredentialPlugin(
        origin,
        exec,
        command.contains(File.separator) ? kubeconfig.resolveSibling(command).toString() : command,
        ProcessBuilder.Redirect.PIPE);
  }

  /** Its complaints may repeat its arguments, which come from a Secret. */
  static CredentialPlugin untrusted(String origin, ExecConfig exec) {
    return new CredentialPlugin(origin, exec, exec.getCommand(), ProcessBuilder.Redirect.DISCARD);
  }

  Login login(Config config, Cluster cluster) {
    String output = run(cluster);
    try {
      JsonNode status = Json.parse(output).path("status");
      String token = Json.text(status, "/token");
      String key = Json.text(status, "/clientKeyData");
      if (token.isEmpty() && key.isEmpty()) {
        throw failure("gave neither a token nor a certificate");
      }
      config.setAutoOAuthToken(token);
      if (!key.isEmpty()) {
        config.setClientCertData(Json.text(status, "/clientCertificateData"));
        config.setClientKeyData(key);
        config.setClientKeyAlgo(Config.getKeyAlgorithm(null, key));
      }
      String expiry = Json.text(status, "/expirationTimestamp");
      return new Login(
          config,
          expiry.isEmpty()
              ? Instant.MAX
              : OffsetDateTime.parse(expiry).toInstant().minus(EXPIRY_MARGIN));
    } catch (JacksonException | DateTimeParseException quotesTheOutput) {
      throw failure("did not print an ExecCredential");
    }
  }

  private String run(Cluster cluster) {
    Process process = start(cluster);
    CompletableFuture<Process> ended = process.onExit().orTimeout(LIMIT_SECONDS, TimeUnit.SECONDS);
    ended.exceptionally(late -> stop(process));
    CompletableFuture<?> relayed = relayErrors(process);
    try (InputStream output = process.getInputStream()) {
      process.getOutputStream().close();
      String text = new String(output.readNBytes(OUTPUT_BYTES), UTF_8);
      int status = ended.join().exitValue();
      if (status != 0) {
        relayed.completeOnTimeout(null, 1, TimeUnit.SECONDS).join();
        throw failure("ended with status " + status + "; run it by hand to see why");
      }
      return text;
    } catch (IOException | CompletionException e) {
      throw failure("did not finish within " + LIMIT_SECONDS + " s");
    }
  }

  private Process start(Cluster cluster) {
    List<String> arguments = new ArrayList<>(List.of(command));
    arguments.addAll(requireNonNullElse(exec.getArgs(), List.<String>of()));
    try {
      ProcessBuilder program = new ProcessBuilder(arguments).redirectError(errors);
      for (ExecEnvVar variable : requireNonNullElse(exec.getEnv(), List.<ExecEnvVar>of())) {
        program.environment().put(variable.getName(), requireNonNullElse(variable.getValue(), ""));
      }
      program.environment().put("KUBERNETES_EXEC_INFO", Json.write(request(cluster)));
      return program.start();
    } catch (IOException | RuntimeException mayQuoteAValue) {
      throw failure("cannot be started; install it on the PATH");
    }
  }

  /** Through System.err and not by inheritance, since JSON logs take that stream's place. */
  private static CompletableFuture<?> relayErrors(Process process) {
    return CompletableFuture.runAsync(
        () -> {
          try (InputStream complaints = process.getErrorStream()) {
            complaints.transferTo(System.err);
          } catch (IOException stopped) {
            // The plugin has been ended, and its caller says so.
          }
        },
        task -> {
          Thread thread = new Thread(task, "credential-plugin");
          thread.setDaemon(true);
          thread.start();
        });
  }

  private static Process stop(Process process) {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    return process.destroyForcibly();
  }

  private ObjectNode request(Cluster cluster) {
    ObjectNode request =
        Json.object().put("apiVersion", exec.getApiVersion()).put("kind", "ExecCredential");
    ObjectNode spec = request.putObject("spec").put("interactive", false);
    if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
      spec.putObject("cluster")
          .put("server", cluster.getServer())
          .put("certificate-authority-data", cluster.getCertificateAuthorityData());
    }
    return request;
  }

  private FleetstreamException failure(String what) {
    return new FleetstreamException(
        "the credential plugin %s of %s %s".formatted(command, origin, what));
  }
}
