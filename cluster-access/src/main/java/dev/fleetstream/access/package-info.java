/**
 * Reaches a cluster. From the lowest layer up: proxy, kubeconfig, api, http, client, hub, and then
 * lease and secrets.
 */
@NullMarked
package dev.fleetstream.access;

import org.jspecify.annotations.NullMarked;
