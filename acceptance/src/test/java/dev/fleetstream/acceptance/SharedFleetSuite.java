package dev.fleetstream.acceptance;

import org.junit.platform.suite.api.ExcludeTags;
import org.junit.platform.suite.api.IncludeClassNamePatterns;
import org.junit.platform.suite.api.SelectPackages;
import org.junit.platform.suite.api.Suite;

/**
 * Every class that is not marked {@link OwnServers}. These mostly wait for the shared {@link
 * Fleet}.
 */
@Suite
@SelectPackages("dev.fleetstream.acceptance")
@IncludeClassNamePatterns(".*IT")
@ExcludeTags(OwnServers.TAG)
class SharedFleetSuite {}
