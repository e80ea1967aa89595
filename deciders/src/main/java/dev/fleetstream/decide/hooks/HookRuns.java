package dev.fleetstream.decide.hooks;

import dev.fleetstream.avro.state.HookRun;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The changes to a hook's run that follow a {@link Composition}. */
public final class HookRuns {
  private HookRuns() {}

  /** The hook's result is in place, or needs no write. */
  public static void finish(HookRun run) {
    run.setDue(false);
  }

  public static void fail(HookRun run, @Nullable String error) {
    run.setError(error);
  }

  public static void generated(HookRun run, List<String> ids) {
    run.setChildren(ids);
  }
}
