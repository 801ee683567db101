/** The driver for Kunpeng's hns NICs and Ascend NPUs. */
module org.hotverbs.driver.hns {
  requires org.hotverbs.core;
  requires org.hotverbs.ffi;
  requires org.hotverbs.ibverbs;
  requires static org.jspecify;
  requires static org.osgi.service.component.annotations;

  uses org.hotverbs.rdma.ascend.AscendControlPlane;

  provides org.hotverbs.spi.Driver with
      org.hotverbs.driver.hns.HnsRoceDriver;
}
