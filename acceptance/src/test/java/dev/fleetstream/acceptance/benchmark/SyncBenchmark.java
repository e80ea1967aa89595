package dev.fleetstream.acceptance.benchmark;

import java.io.Reader;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

/** What it costs that the embedded broker syncs each append. See docs/performance.md. */
class SyncBenchmark {
  private static final int WARM_UPS = Integer.getInteger("benchmark.warmups", 2);
  private static final int EDITS = 60;

  private final Arena arena = new Arena();
  private final Figures figures = new Figures("sync");

  /** One process runs both in turn, as a shared machine's speed changes from minute to minute. */
  @Test
  void withAndWithout() throws Exception {
    try (Up up = new Up(arena);
        Admin admin = admin()) {
      Load load = arena.load("sync", Arena.MEMBERS);
      for (int version = 0; version < WARM_UPS + 2 * Figures.REPEATS; version++) {
        boolean sync = version % 2 == 0;
        syncEvery(admin, sync ? 1 : Long.MAX_VALUE);
        double rate = Load.OBJECTS / arena.timeRollout(up, load, version);
        arena.assertAt(load, version);
        if (version >= WARM_UPS) {
          figures.add("Rollout, objects a second", name(sync), rate);
        }
      }
      try (Vandal vandal = new Vandal(arena, load, Arena.MEMBERS)) {
        vandal.strikeWhile(done -> done < EDITS);
        for (int round = 0; round < 2 * Figures.REPEATS; round++) {
          boolean sync = round % 2 == 0;
          syncEvery(admin, sync ? 1 : Long.MAX_VALUE);
          List<Double> times = vandal.strikeWhile(done -> done < EDITS);
          figures.add("Edit to restored, p50 in ms", name(sync), Figures.percentile(times, 50));
          figures.add("Edit to restored, p90 in ms", name(sync), Figures.percentile(times, 90));
        }
      }
    } finally {
      figures.write();
    }
  }

  private static String name(boolean sync) {
    return sync ? "With sync" : "Without";
  }

  private static Admin admin() throws Exception {
    Properties login = new Properties();
    try (Reader file = Files.newBufferedReader(Up.DATA.resolve("kafka.properties"))) {
      login.load(file);
    }
    return Admin.create(login);
  }

  private static void syncEvery(Admin admin, long records) throws Exception {
    ConfigEntry interval = new ConfigEntry("log.flush.interval.messages", "" + records);
    admin
        .incrementalAlterConfigs(
            Map.of(
                new ConfigResource(ConfigResource.Type.BROKER, "1"),
                List.of(new AlterConfigOp(interval, AlterConfigOp.OpType.SET))))
        .all()
        .get();
  }
}
