package dev.fleetstream.history;

import dev.fleetstream.schemas.FleetstreamException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.sqlite.SQLiteConfig;

/** One SQLite file, used by one thread at a time. */
final class Database implements AutoCloseable {
  /** Work that commits or rolls back as a whole. */
  interface Transaction<T> {
    T run() throws SQLException;
  }

  /** Reads the current row. */
  interface Row<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final Path file;
  private final Connection connection;

  Database(Path file) {
    this.file = file.toAbsolutePath();
    SQLiteConfig config = new SQLiteConfig();
    config.setJournalMode(SQLiteConfig.JournalMode.WAL);
    // A power cut may lose the last transactions, and their offsets with them.
    config.setSynchronous(SQLiteConfig.SynchronousMode.NORMAL);
    try {
      Files.createDirectories(this.file.getParent());
      connection = config.createConnection("jdbc:sqlite:" + this.file.toUri());
      connection.setAutoCommit(false);
    } catch (SQLException | IOException e) {
      throw fault(e);
    }
  }

  synchronized <T> T transact(Transaction<T> work) {
    try {
      try {
        T result = work.run();
        connection.commit();
        return result;
      } catch (SQLException | RuntimeException e) {
        rollBack(e);
        throw e;
      }
    } catch (SQLException e) {
      throw fault(e);
    }
  }

  int update(String sql, Object... arguments) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, arguments);
      return statement.executeUpdate();
    }
  }

  <T> List<T> query(String sql, Row<T> row, Object... arguments) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, arguments);
      try (ResultSet rows = statement.executeQuery()) {
        List<T> results = new ArrayList<>();
        while (rows.next()) {
          results.add(row.read(rows));
        }
        return results;
      }
    }
  }

  @Override
  public synchronized void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw fault(e);
    }
  }

  /** On a full disk SQLite has rolled back already, and says so instead of naming the disk. */
  private void rollBack(Exception cause) {
    try {
      connection.rollback();
    } catch (SQLException e) {
      cause.addSuppressed(e);
    }
  }

  private static void bind(PreparedStatement statement, Object... arguments) throws SQLException {
    for (int index = 0; index < arguments.length; index++) {
      statement.setObject(index + 1, arguments[index]);
    }
  }

  private FleetstreamException fault(Exception cause) {
    return new FleetstreamException(
        "cannot use the history index %s: %s. If it is damaged, delete it; it is rebuilt from Kafka."
            .formatted(file, cause.getMessage()),
        cause);
  }
}
