<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.hotverbs</groupId>
    <artifactId>hotverbs-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>hotverbs-channel</artifactId>
  <description>Messages between hosts that outlive a device, and shared receive contexts</description>

  <properties>
    <!-- Many of these tests wait for a timeout. -->
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-manager</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-soft</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-urma</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-libfabric</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-hns-roce</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-stand-ins</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
