/** Messages between hosts that outlive a device, and shared receive contexts. */
module org.hotverbs.channel {
  requires transitive org.hotverbs.core;
  requires static java.management;
  requires static jdk.jfr;
  requires static org.jspecify;
  requires static osgi.annotation;

  exports org.hotverbs.channel;
  exports org.hotverbs.channel.socket;
}
