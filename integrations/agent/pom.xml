<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.hotverbs</groupId>
    <artifactId>hotverbs-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>hotverbs-agent</artifactId>
  <description>Moves the busy connections of any Java program to RDMA, with -javaagent</description>

  <properties>
    <!-- It is no bundle. -->
    <bnd.skip>true</bnd.skip>
    <bnd.baseline.skip>true</bnd.baseline.skip>
    <agent.options>-javaagent:${project.build.directory}/hotverbs-agent.jar -Dhotverbs.agent.ports=0 -Dhotverbs.agent.targets=127.0.0.1</agent.options>
  </properties>

  <dependencies>
    <!-- Optional, because the jar contains them. -->
    <dependency>
      <groupId>org.hotverbs</groupId>
      <artifactId>hotverbs-starter</artifactId>
      <optional>true</optional>
      <exclusions>
        <exclusion>
          <groupId>com.github.oshi</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm</artifactId>
      <version>9.10.1</version>
      <optional>true</optional>
    </dependency>
  </dependencies>

  <build>
    <finalName>hotverbs-agent</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <!-- On JDK 8 and 11 this class must load, to say that the rest cannot. -->
            <id>entry</id>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <release>8</release>
              <proc>none</proc>
              <includes>
                <include>org/hotverbs/agent/*.java</include>
              </includes>
              <excludes>
                <exclude>**/package-info.java</exclude>
              </excludes>
              <compilerArgs combine.self="override">
                <arg>-Xlint:-options</arg>
              </compilerArgs>
              <outputDirectory>${project.build.directory}/entry-classes</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>default-jar</id>
            <phase>none</phase>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <appendAssemblyId>false</appendAssemblyId>
              <descriptors>
                <descriptor>src/assembly/agent.xml</descriptor>
              </descriptors>
              <archive>
                <manifest>
                  <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
                </manifest>
                <manifestEntries>
                  <Premain-Class>org.hotverbs.agent.Agent</Premain-Class>
                  <Can-Retransform-Classes>true</Can-Retransform-Classes>
                </manifestEntries>
              </archive>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- The tests of behaviour run three times: with no agent, and with one that never or always moves. -->
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <junit.jupiter.execution.timeout.default>1m</junit.jupiter.execution.timeout.default>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <id>never</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <includes>
                <include>*BehaviourIT</include>
              </includes>
              <argLine>${test.jvm.options} ${agent.options} -Dhotverbs.upgrade=never</argLine>
              <reportNameSuffix>never</reportNameSuffix>
              <summaryFile>${project.build.directory}/failsafe-reports/failsafe-summary-never.xml</summaryFile>
            </configuration>
          </execution>
          <execution>
            <id>always</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <includes>
                <include>*BehaviourIT</include>
              </includes>
              <argLine>${test.jvm.options} ${agent.options} -Dhotverbs.upgrade=always</argLine>
              <reportNameSuffix>always</reportNameSuffix>
              <summaryFile>${project.build.directory}/failsafe-reports/failsafe-summary-always.xml</summaryFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
