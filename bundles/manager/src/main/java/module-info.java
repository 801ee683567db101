/** Matches drivers to devices, and owns their life cycle, handles and swaps. */
module org.hotverbs.manager {
  requires transitive org.hotverbs.core;
  requires org.hotverbs.discovery;
  requires org.hotverbs.ffi;
  requires static org.jspecify;
  requires static osgi.annotation;
  requires static osgi.core;
  requires static org.osgi.service.component.annotations;

  exports org.hotverbs.manager;

  uses org.hotverbs.spi.Driver;

  provides org.hotverbs.spi.RdmaProvider with
      org.hotverbs.manager.internal.plain.PlainProvider;
}
