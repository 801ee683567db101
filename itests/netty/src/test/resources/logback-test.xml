<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level [%thread] %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <!-- It warns of each client that leaves while it is being accepted. -->
  <logger name="io.netty.bootstrap.ServerBootstrap" level="error"/>
  <root level="warn">
    <appender-ref ref="console"/>
  </root>
</configuration>
