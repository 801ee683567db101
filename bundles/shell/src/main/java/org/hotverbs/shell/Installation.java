package org.hotverbs.shell;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.hotverbs.manager.Settings;

/** Where a runtime's settings and bundles come from, for {@code settings} and {@code doctor}. */
public interface Installation {
  /** The framework property that holds the value of {@code serve --metrics}. */
  String METRICS_OPTION = "hotverbs.serve.metrics";

  /** A program that has none of the distribution's folders. */
  Installation NONE =
      new Installation() {
        @Override
        public Report settings() {
          Map<String, String> values = new TreeMap<>();
          Settings.KEYS.forEach(
              key -> values.compute(key, (name, none) -> System.getProperty(name)));
          return new Report(values, List.of());
        }

        @Override
        public List<Problem> deployProblems() {
          return List.of();
        }
      };

  /** The settings of Hotverbs that apply, and why others do not. */
  record Report(Map<String, String> values, List<String> problems) {}

  record Problem(String cause, String fix) {}

  Report settings();

  List<Problem> deployProblems();
}
