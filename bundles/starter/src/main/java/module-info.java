/** The API, channels and the manager. Drivers are services, so those on the path are found. */
module org.hotverbs.starter {
  requires transitive org.hotverbs.channel;
  requires transitive org.hotverbs.core;
  requires transitive org.hotverbs.manager;
}
