/**
 * Sends HTTP requests to one API server: connections, credentials, impersonation and throttling.
 */
@NullMarked
package dev.fleetstream.access.http;

import org.jspecify.annotations.NullMarked;
