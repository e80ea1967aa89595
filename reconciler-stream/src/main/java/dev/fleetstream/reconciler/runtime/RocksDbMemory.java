package dev.fleetstream.reconciler.runtime;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;

/**
 * Gives all stores of the process one limit on memory outside the heap, in place of 100 MB each.
 */
public final class RocksDbMemory implements RocksDBConfigSetter {
  private static final long BYTES = 128 << 20;
  private static final Cache CACHE = new LRUCache(BYTES, /* numShardBits= */ 2);
  private static final WriteBufferManager WRITE_BUFFERS = new WriteBufferManager(BYTES / 2, CACHE);

  @Override
  public void setConfig(String store, Options options, Map<String, Object> config) {
    BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
    options.setTableFormatConfig(table.setBlockCache(CACHE));
    // Many reads are for an absent key, which a Bloom filter answers. For the same reason,
    // RocksDB's indexes and filters stay outside the cache.
    options.setMemtableWholeKeyFiltering(true).setMemtablePrefixBloomSizeRatio(0.02);
    options.setWriteBufferManager(WRITE_BUFFERS);
  }

  /** The cache outlives any one store. */
  @Override
  public void close(String store, Options options) {}
}
