package dev.fleetstream.eventsource.concurrent;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * The thread pools for work that blocks. Each kind of work has its own, so none starves another.
 */
public final class BlockingExecutors implements AutoCloseable {
  private final ExecutorService fetches = pool("fetch", 8);
  private final ExecutorService renders =
      pool("render", 2 + Runtime.getRuntime().availableProcessors());
  private final ExecutorService stores = pool("store", 2);

  public <T> CompletableFuture<T> fetch(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, fetches);
  }

  public <T> CompletableFuture<T> render(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, renders);
  }

  public <T> CompletableFuture<T> store(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, stores);
  }

  @Override
  public void close() {
    List.of(fetches, renders, stores).forEach(ExecutorService::shutdownNow);
  }

  private static ExecutorService pool(String work, int threads) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            new ThreadFactoryBuilder()
                .setNameFormat("event-source-" + work)
                .setDaemon(true)
                .build(),
            new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
