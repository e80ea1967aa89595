/**
 * Turns URLs, Git repositories and Helm charts into objects; {@link
 * dev.fleetstream.sources.Fetcher} is the way in. A source is not trusted: the real git, kustomize
 * and helm handle it in a private folder, with neither the host's files nor its credentials.
 */
@NullMarked
package dev.fleetstream.sources;

import org.jspecify.annotations.NullMarked;
