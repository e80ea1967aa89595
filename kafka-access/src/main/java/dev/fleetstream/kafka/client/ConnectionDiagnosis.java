package dev.fleetstream.kafka.client;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.NoSuchFileException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says why Kafka cannot be used, where its client would not. */
public final class ConnectionDiagnosis {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionDiagnosis.class);
  private static final int TIMEOUT_MILLIS = 2_000;

  /** The shortest request: ApiVersions, with no client id. */
  private static final byte[] API_VERSIONS_REQUEST =
      HexFormat.of().parseHex("0000000a0012000000000000ffff");

  private static final int TLS_ALERT = 0x15;

  private ConnectionDiagnosis() {}

  /**
   * Creates an admin client, after checking that the broker does not expect TLS. A client without
   * TLS would take a TLS alert for the start of a 350 MB answer, and run out of memory.
   */
  public static Admin admin(KafkaSettings kafka) {
    String protocol =
        kafka.overrides().getOrDefault(CommonClientConfigs.SECURITY_PROTOCOL_CONFIG, "");
    String first = kafka.bootstrapServers().split(",", 2)[0].strip();
    if (!protocol.toUpperCase(Locale.ROOT).contains("SSL") && speaksTls(first)) {
      throw new KafkaException(
          first + " speaks TLS. Set security.protocol to SSL or SASL_SSL in --kafka-config");
    }
    return kafka.admin();
  }

  /** The client's outer messages, such as "Failed to create new NetworkClient", name no cause. */
  public static String explain(Throwable fault) {
    List<Throwable> chain = Stream.iterate(fault, Objects::nonNull, Throwable::getCause).toList();
    if (chain.stream().anyMatch(ConnectionDiagnosis::isAboutJaas)) {
      // The parser's own words may quote a part of the password.
      return "sasl.jaas.config is missing or malformed. It looks like: MODULE required username=\"NAME\" password=\"SECRET\";";
    }
    String reasons =
        chain.stream()
            .filter(link -> !(link instanceof ExecutionException))
            .map(link -> link instanceof NoSuchFileException ? "no such file" : link.getMessage())
            .filter(message -> message != null && !message.startsWith("Failed to create new"))
            .reduce("", (told, next) -> told.contains(next) ? told : told + ": " + next);
    if (reasons.matches("(?s).*(Class \\S+ could not be found|No LoginModule found).*")) {
      reasons += " Put its jar in the folder ext, beside Fleetstream's lib.";
    }
    return reasons.isEmpty() ? "no answer" : reasons.substring(2);
  }

  private static boolean isAboutJaas(Throwable fault) {
    return Stream.of(fault.getStackTrace())
        .anyMatch(
            frame -> frame.getClassName().startsWith("org.apache.kafka.common.security.Jaas"));
  }

  private static boolean speaksTls(String address) {
    String host = Utils.getHost(address);
    Integer port = Utils.getPort(address);
    if (host == null || port == null) {
      return false;
    }
    try (Socket socket = new Socket(Proxy.NO_PROXY)) {
      socket.connect(new InetSocketAddress(host, port), TIMEOUT_MILLIS);
      socket.setSoTimeout(TIMEOUT_MILLIS);
      socket.getOutputStream().write(API_VERSIONS_REQUEST);
      return socket.getInputStream().read() == TLS_ALERT;
    } catch (IOException | IllegalArgumentException e) {
      LOG.debug("{} gave no greeting; the client will say why", address, e);
      return false;
    }
  }
}
