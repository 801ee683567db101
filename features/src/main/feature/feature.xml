<?xml version="1.0" encoding="UTF-8"?>
<features name="hotverbs-${project.version}" xmlns="http://karaf.apache.org/xmlns/features/v1.6.0">
  <feature name="hotverbs-core" version="${project.version}" description="The ops service and the device manager">
    <feature>scr</feature>
    <bundle dependency="true">mvn:net.java.dev.jna/jna-jpms/${jna.version}</bundle>
    <bundle dependency="true">mvn:com.github.oshi/oshi-common/${oshi.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-core/${project.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-native/${project.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-discovery/${project.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-manager/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-driver-soft" version="${project.version}" description="RoCEv2 in Java over UDP">
    <feature>hotverbs-core</feature>
    <bundle>mvn:org.hotverbs/hotverbs-driver-soft/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-driver-verbs" version="${project.version}" description="Any device of libibverbs">
    <feature>hotverbs-core</feature>
    <bundle>mvn:org.hotverbs/hotverbs-ibverbs/${project.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-driver-verbs/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-driver-rxe" version="${project.version}" description="Soft-RoCE of the kernel">
    <feature>hotverbs-core</feature>
    <bundle>mvn:org.hotverbs/hotverbs-ibverbs/${project.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-driver-rxe/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-driver-hns-roce" version="${project.version}" description="Kunpeng NICs and Ascend NPUs">
    <feature>hotverbs-core</feature>
    <bundle>mvn:org.hotverbs/hotverbs-ibverbs/${project.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-driver-hns-roce/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-driver-urma" version="${project.version}" description="Unified Bus devices">
    <feature>hotverbs-core</feature>
    <bundle>mvn:org.hotverbs/hotverbs-driver-urma/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-driver-libfabric" version="${project.version}" description="AWS EFA and other fabrics of libfabric">
    <feature>hotverbs-core</feature>
    <bundle>mvn:org.hotverbs/hotverbs-driver-libfabric/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-channel" version="${project.version}" description="Channels and file transfer">
    <feature>hotverbs-core</feature>
    <bundle>mvn:org.hotverbs/hotverbs-channel/${project.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-transfer/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-netty" version="${project.version}" description="A transport for Netty 4.1 and 4.2">
    <feature>hotverbs-channel</feature>
    <bundle dependency="true">mvn:io.netty/netty-common/${netty41.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-buffer/${netty41.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-resolver/${netty41.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-transport/${netty41.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-netty/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-metrics" version="${project.version}" description="Prometheus metrics and Flight Recorder events">
    <feature>hotverbs-channel</feature>
    <bundle>mvn:org.hotverbs/hotverbs-metrics/${project.version}</bundle>
  </feature>

  <feature name="hotverbs-shell" version="${project.version}" description="The rdma commands">
    <feature>shell</feature>
    <feature>hotverbs-metrics</feature>
    <bundle dependency="true">mvn:info.picocli/picocli/${picocli.version}</bundle>
    <bundle dependency="true">mvn:com.google.code.gson/gson/${gson.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-tools/${project.version}</bundle>
    <bundle>mvn:org.hotverbs/hotverbs-shell/${project.version}</bundle>
  </feature>

  <feature name="hotverbs" version="${project.version}" description="The shell, and the drivers that need no vendor software">
    <feature>hotverbs-shell</feature>
    <feature>hotverbs-driver-soft</feature>
    <feature>hotverbs-driver-verbs</feature>
    <feature>hotverbs-driver-rxe</feature>
    <feature>hotverbs-driver-libfabric</feature>
  </feature>
</features>
