package dev.fleetstream.acceptance;

import org.junit.platform.suite.api.IncludeClassNamePatterns;
import org.junit.platform.suite.api.IncludeTags;
import org.junit.platform.suite.api.SelectPackages;
import org.junit.platform.suite.api.Suite;

/**
 * These classes mostly start and stop servers, which takes the processor time that the {@link
 * SharedFleetSuite} leaves. Each suite has a JVM of its own, and they run at the same time.
 */
@Suite
@SelectPackages("dev.fleetstream.acceptance")
@IncludeClassNamePatterns(".*IT")
@IncludeTags(OwnServers.TAG)
class OwnServersSuite {}
