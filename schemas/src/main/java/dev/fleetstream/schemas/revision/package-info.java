/** What a plugin's revision consists of, and the annotation that keeps its rollout for backups. */
@NullMarked
package dev.fleetstream.schemas.revision;

import org.jspecify.annotations.NullMarked;
