/** Administrator access to the sandbox's servers: credentials, kubeconfigs and an HTTP client. */
@NullMarked
package dev.fleetstream.sandbox.admin;

import org.jspecify.annotations.NullMarked;
