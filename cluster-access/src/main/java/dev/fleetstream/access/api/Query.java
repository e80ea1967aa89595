package dev.fleetstream.access.api;

import org.jspecify.annotations.Nullable;

/**
 * What to list or watch within a collection.
 *
 * @param selector a label selector in its text form; null for all objects
 * @param name of the one object that is wanted; null for any
 * @param metadataOnly the server sends nothing of an object but its metadata
 */
public record Query(
    ApiPath collection, @Nullable String selector, @Nullable String name, boolean metadataOnly) {
  public Query(ApiPath collection, @Nullable String selector, boolean metadataOnly) {
    this(collection, selector, null, metadataOnly);
  }

  public static Query all(ApiPath collection) {
    return new Query(collection, null, false);
  }

  public static Query metadata(ApiPath collection) {
    return new Query(collection, null, true);
  }
}
