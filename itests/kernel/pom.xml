<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.hotverbs</groupId>
    <artifactId>hotverbs-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>hotverbs-itests-kernel</artifactId>
  <description>Tests on a real kernel's RDMA stack, in QEMU; they run under the profile kernel</description>

  <properties>
    <bnd.skip>true</bnd.skip>
    <hotverbs.kernel>false</hotverbs.kernel>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-rxe</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-verbs</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-driver-soft</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-conformance</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- Only so that the distribution is built first; the tests run it as a program. -->
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-runtime</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>2.13.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-channel</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <classesDirectory>${project.build.outputDirectory}</classesDirectory>
          <systemPropertyVariables>
            <hotverbs.kernel>${hotverbs.kernel}</hotverbs.kernel>
            <hotverbs.checkout>${project.basedir}/../..</hotverbs.checkout>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>kernel</id>
      <properties>
        <hotverbs.kernel>true</hotverbs.kernel>
      </properties>
    </profile>
  </profiles>
</project>
