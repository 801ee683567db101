/** The rdma-lite ops service, and the interface that drivers implement. */
module org.hotverbs.core {
  requires static java.management;
  requires static org.jspecify;
  requires static osgi.annotation;

  exports org.hotverbs.rdma;
  exports org.hotverbs.rdma.ascend;
  exports org.hotverbs.rdma.cm;
  exports org.hotverbs.rdma.device;
  exports org.hotverbs.rdma.urma;
  exports org.hotverbs.spi;

  uses org.hotverbs.spi.RdmaProvider;
}
