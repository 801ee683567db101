<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.hotverbs</groupId>
    <artifactId>hotverbs-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>hotverbs-itests-netty</artifactId>
  <description>The transport's tests on Netty 4.2, and under the profile netty-suite Netty's own</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <bnd.skip>true</bnd.skip>
    <netty.suite.skip>true</netty.suite.skip>
    <netty.suite.excludedTags>long</netty.suite.excludedTags>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.netty</groupId>
        <artifactId>netty-bom</artifactId>
        <version>${netty42.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-netty</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-netty</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-testsuite</artifactId>
      <version>${netty42.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- Some of the suite's TLS tests need OpenSSL, on any transport. -->
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-tcnative-boringssl-static</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-x86_64</classifier>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <classifier>linux-aarch_64</classifier>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <dependenciesToScan>
            <dependency>org.hotverbs:hotverbs-netty</dependency>
          </dependenciesToScan>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <skipITs>${netty.suite.skip}</skipITs>
          <classesDirectory>${project.build.outputDirectory}</classesDirectory>
          <excludedGroups>${netty.suite.excludedTags}</excludedGroups>
          <!-- The suite binds wildcards and dials a foreign address, so it gets a network with only loopback. -->
          <jvm>${project.basedir}/../lab/isolated/bin/java</jvm>
          <environmentVariables>
            <TEST_JAVA_HOME>${java.home}</TEST_JAVA_HOME>
          </environmentVariables>
          <systemPropertyVariables>
            <junit.jupiter.execution.timeout.default>5m</junit.jupiter.execution.timeout.default>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>netty-suite</id>
      <properties>
        <netty.suite.skip>${skipTests}</netty.suite.skip>
      </properties>
    </profile>
  </profiles>
</project>
