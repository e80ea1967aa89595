package dev.fleetstream.sandbox.broker;

import dev.fleetstream.sandbox.host.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.apache.kafka.common.security.scram.internals.ScramFormatter;

/**
 * The two logins of an embedded broker.
 *
 * <p>Other programs use SCRAM, with a password that lasts and is kept in a file. SCRAM never sends
 * it, so whoever takes the port of a stopped broker does not learn it. This process uses PLAIN,
 * with a password that ends with it: the controller's listener cannot use SCRAM, which also costs
 * each connection thousands of hashes.
 */
final class BrokerLogin {
  private static final String USER = "fleetstream";
  private static final ScramMechanism SCRAM = ScramMechanism.SCRAM_SHA_256;
  private static final int ITERATIONS = 4096;
  private static final Pattern PASSWORD = Pattern.compile("password=\"([^\"\\\\\\s]+)\"");
  private static final SecureRandom RANDOM = new SecureRandom();

  private final Path file;
  private final String lastingPassword;
  private final String processPassword = random();

  /** Takes the file's password, or makes one. */
  BrokerLogin(Path file) {
    this.file = file;
    Matcher kept = PASSWORD.matcher(Files.exists(file) ? PrivateFiles.read(file) : "");
    this.lastingPassword = kept.find() ? kept.group(1) : random();
  }

  /** Writes the settings for other programs, with this run's address. */
  void save(String bootstrapServers) {
    PrivateFiles.write(
        file,
        """
        # Whoever has this login administers the fleet. For a new one, delete this file and restart.
        bootstrap.servers=%s
        security.protocol=SASL_PLAINTEXT
        sasl.mechanism=%s
        sasl.jaas.config=%s;
        """
            .formatted(
                bootstrapServers,
                SCRAM.mechanismName(),
                jaas(ScramLoginModule.class, lastingPassword)));
  }

  /** For the clients in this process. */
  Map<String, String> clientSettings() {
    return Map.of(
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "PLAIN",
        "sasl.jaas.config", jaas(PlainLoginModule.class, processPassword) + ";");
  }

  Map<String, String> brokerSettings() {
    String plain =
        "%s user_%s=\"%s\";"
            .formatted(jaas(PlainLoginModule.class, processPassword), USER, processPassword);
    return Map.of(
        "listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
        "inter.broker.listener.name", "PLAINTEXT",
        "sasl.mechanism.inter.broker.protocol", "PLAIN",
        "sasl.mechanism.controller.protocol", "PLAIN",
        "sasl.enabled.mechanisms", "PLAIN," + SCRAM.mechanismName(),
        "listener.name.controller.sasl.enabled.mechanisms", "PLAIN",
        "listener.name.controller.plain.sasl.jaas.config", plain,
        "listener.name.plaintext.plain.sasl.jaas.config", plain,
        "listener.name.plaintext.scram-sha-256.sasl.jaas.config",
            ScramLoginModule.class.getName() + " required;");
  }

  /** Replaces whatever password the controller has from an earlier run. */
  AlterUserScramCredentialsRequestData scramCredential() throws GeneralSecurityException {
    ScramFormatter formatter =
        new ScramFormatter(
            org.apache.kafka.common.security.scram.internals.ScramMechanism.SCRAM_SHA_256);
    byte[] salt = formatter.secureRandomBytes();
    return new AlterUserScramCredentialsRequestData()
        .setUpsertions(
            List.of(
                new ScramCredentialUpsertion()
                    .setName(USER)
                    .setMechanism(SCRAM.type())
                    .setIterations(ITERATIONS)
                    .setSalt(salt)
                    .setSaltedPassword(
                        formatter.saltedPassword(lastingPassword, salt, ITERATIONS))));
  }

  private static String jaas(Class<?> module, String password) {
    return "%s required username=\"%s\" password=\"%s\""
        .formatted(module.getName(), USER, password);
  }

  private static String random() {
    byte[] bytes = new byte[24];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
