<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{30}: %msg%n</pattern>
    </encoder>
  </appender>

  <!-- -Dfleetstream.test.log=DEBUG shows more of our own code. -->
  <logger name="dev.fleetstream" level="${fleetstream.test.log:-WARN}"/>
  <!-- It logs an error when the node registers just before its own election, and then retries. -->
  <logger name="kafka.server.ControllerApis" level="OFF"/>

  <root level="ERROR">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
