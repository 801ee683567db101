/** File transfer over a channel. */
module org.hotverbs.transfer {
  requires transitive org.hotverbs.core;
  requires org.hotverbs.channel;
  requires static org.jspecify;
  requires static osgi.annotation;

  exports org.hotverbs.transfer;
}
