/** Reaches a source's server: URLs, credentials, certificate authorities, proxies and downloads. */
@NullMarked
package dev.fleetstream.sources.remote;

import org.jspecify.annotations.NullMarked;
