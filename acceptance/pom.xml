<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fleetstream</groupId>
    <artifactId>fleetstream-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>fleetstream-acceptance</artifactId>
  <description>Black-box tests of the built product</description>

  <dependencies>
    <dependency>
      <groupId>dev.fleetstream</groupId>
      <artifactId>fleetstream-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.fleetstream</groupId>
      <artifactId>fleetstream-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <version>4.55.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.networknt</groupId>
      <artifactId>json-schema-validator</artifactId>
      <version>3.0.9</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.fleetstream</groupId>
      <artifactId>fleetstream-reconciler-stream</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <configuration>
          <skip>true</skip>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <argLine>-XX:+UseSerialGC -XX:TieredStopAtLevel=1</argLine>
          <skipITs>${skipTests}</skipITs>
          <runOrder>alphabetical</runOrder>
          <systemPropertyVariables>
            <fleetstream.archive>${project.basedir}/../cli/target/fleetstream-${project.version}.tar.gz</fleetstream.archive>
            <fleetstream.logs>${project.build.directory}/logs</fleetstream.logs>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The long run of the fault tests, and no other acceptance test. See docs/reliability.md. -->
    <profile>
      <id>faults</id>
      <properties>
        <faults.count>200</faults.count>
        <faults.outage>60</faults.outage>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <configuration>
              <skipITs>false</skipITs>
              <includes>
                <include>**/ReliabilityIT.java</include>
              </includes>
              <systemPropertyVariables>
                <faults.count>${faults.count}</faults.count>
                <faults.outage>${faults.outage}</faults.outage>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
