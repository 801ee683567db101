/** Prometheus metrics, a health endpoint and Flight Recorder events. */
module org.hotverbs.metrics {
  requires transitive org.hotverbs.manager;
  requires org.hotverbs.channel;
  requires io.prometheus.metrics.exporter.httpserver;
  requires io.prometheus.metrics.model;
  requires io.prometheus.writer.text;
  requires java.logging;
  requires jdk.httpserver;
  requires jdk.jfr;
  requires static org.jspecify;
  requires static osgi.annotation;
  requires static osgi.core;
  requires static org.osgi.service.component.annotations;

  exports org.hotverbs.metrics;
}
