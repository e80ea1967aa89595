package dev.fleetstream.sandbox.broker;

import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import kafka.server.BrokerServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.server.Server;
import kafka.server.SharedServer;
import kafka.server.StandardFaultHandlerFactory;
import org.apache.kafka.common.errors.BrokerIdNotRegisteredException;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.controller.ControllerRequestContext;
import org.apache.kafka.raft.QuorumConfig;
import org.apache.kafka.server.ServerSocketFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A controller and its only broker. Unlike {@link KafkaRaftServer}, it has the controller
 * unregister the last run's broker before the next one starts.
 *
 * <p>After a crash the new broker would otherwise lead under the old one's registration, and lose
 * all its partitions when that expires. A commit that it is finishing at that moment gets no
 * markers (KAFKA-20734), and blocks its readers for good.
 */
final class KafkaNode {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaRaftServer.class);
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  private final SharedServer shared;
  private final ControllerServer controller;
  private final BrokerServer broker;

  KafkaNode(KafkaConfig config) {
    var folders = KafkaRaftServer.initializeLogDirs(config, LOG, "");
    shared =
        new SharedServer(
            config,
            folders._1(),
            Time.SYSTEM,
            Server.initializeMetrics(config, Time.SYSTEM, folders._1().clusterId().orElseThrow()),
            CompletableFuture.completedFuture(
                QuorumConfig.parseVoterConnections(config.quorumConfig().voters())),
            List.of(),
            new StandardFaultHandlerFactory(),
            ServerSocketFactory.INSTANCE);
    broker = new BrokerServer(shared);
    controller = new ControllerServer(shared, KafkaRaftServer.configSchema(), folders._2());
  }

  void start(@Nullable BrokerLogin login)
      throws GeneralSecurityException, InterruptedException, ExecutionException, TimeoutException {
    controller.startup();
    await("take office", controller.controller()::isActive);
    if (login != null) {
      controller
          .controller()
          .alterUserScramCredentials(ownRequest(), login.scramCredential())
          .get();
    }
    forgetTheLastBroker();
    broker.startup();
  }

  void stop() {
    broker.shutdown();
    controller.shutdown();
    broker.awaitShutdown();
    controller.awaitShutdown();
  }

  private void forgetTheLastBroker()
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      controller.controller().unregisterBroker(ownRequest(), controller.config().nodeId()).get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof BrokerIdNotRegisteredException) {
        return;
      }
      throw e;
    }
    // The broker starts from whatever the loader has by then.
    long end = shared.raftManager().client().logEndOffset();
    await("publish its metadata", () -> shared.loader().lastAppliedOffset() >= end - 1);
  }

  private static ControllerRequestContext ownRequest() {
    return new ControllerRequestContext(
        new RequestHeaderData(), KafkaPrincipal.ANONYMOUS, OptionalLong.empty());
  }

  private static void await(String what, BooleanSupplier done)
      throws InterruptedException, TimeoutException {
    long start = System.nanoTime();
    while (!done.getAsBoolean()) {
      if (System.nanoTime() - start > TIMEOUT.toNanos()) {
        throw new TimeoutException("its controller did not " + what + " within a minute");
      }
      Thread.sleep(10);
    }
  }
}
