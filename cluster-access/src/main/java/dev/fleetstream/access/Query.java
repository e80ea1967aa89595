package dev.fleetstream.access;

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

  String url(String parameters) {
    return collection.text()
        + "?"
        + parameters
        + (selector == null ? "" : "&labelSelector=" + ApiPath.escape(selector))
        + (name == null
            ? ""
            : "&fieldSelector="
                + ApiPath.escape("metadata.name=" + name.replaceAll("[\\\\,=]", "\\\\$0")));
  }

  String accept(String metadataKind) {
    return metadataOnly
        ? "application/json;as=" + metadataKind + ";g=meta.k8s.io;v=v1," + Request.JSON
        : Request.JSON;
  }
}
