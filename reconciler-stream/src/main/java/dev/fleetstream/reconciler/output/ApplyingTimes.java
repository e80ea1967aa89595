package dev.fleetstream.reconciler.output;

import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.kafka.client.ApplyingSince;
import dev.fleetstream.reconciler.store.TopologyKeys;
import java.nio.ByteBuffer;
import org.apache.kafka.common.header.Headers;

/** Remembers when each installation became Applying, for the headers of its status records. */
record ApplyingTimes(Store store) {
  void stamp(Output status, long now, Headers headers) {
    String key = TopologyKeys.APPLYING_SINCE + status.key();
    byte[] since = store.get(key);
    if (status.value() instanceof StatusEntry entry && ApplyingSince.isApplying(entry)) {
      if (since == null) {
        since = ByteBuffer.allocate(Long.BYTES).putLong(now).array();
        store.put(key, since);
      }
      ApplyingSince.stamp(headers, ByteBuffer.wrap(since).getLong());
    } else if (since != null) {
      store.delete(key);
    }
  }
}
