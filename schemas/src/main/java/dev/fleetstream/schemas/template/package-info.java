/** The syntax of templates, which both sealing and rendering must read alike. */
@NullMarked
package dev.fleetstream.schemas.template;

import org.jspecify.annotations.NullMarked;
