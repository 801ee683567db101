<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.hotverbs</groupId>
    <artifactId>hotverbs-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>hotverbs-starter</artifactId>
  <description>One dependency that brings the API, channels, the manager and the drivers that need no vendor software</description>

  <properties>
    <!-- It has no classes. -->
    <maven.javadoc.skip>true</maven.javadoc.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-channel</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-manager</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-soft</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-verbs</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-rxe</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-libfabric</artifactId>
    </dependency>
  </dependencies>
</project>
