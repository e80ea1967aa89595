package dev.fleetstream.acceptance;

import java.io.IOException;
import java.nio.file.Path;

/** The {@link Testbed}'s Kafka, in processes of its own so that they can be killed. */
interface Brokers {
  int COUNT = Integer.getInteger("kafka.brokers", 1);

  /** A folder with the jars of another release of Kafka, or null. */
  String JARS = System.getProperty("kafka.jars");

  static Brokers in(Path folder) {
    return COUNT == 1 && JARS == null ? new EmbeddedBroker(folder) : new BrokerCluster(folder);
  }

  /** With commas between several. */
  String address();

  /** Starts those that are down and not lost, and returns once they serve clients. */
  void start() throws IOException;

  /** Sends SIGKILL to all, and waits for their end. */
  void kill();

  /** The same for one, which any number picks. */
  void kill(int pick);

  void loseData();
}
