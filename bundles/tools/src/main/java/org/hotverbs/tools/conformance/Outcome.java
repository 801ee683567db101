package org.hotverbs.tools.conformance;

import java.util.Map;
import java.util.Objects;

/**
 * How one test ended.
 *
 * @param result passed, skipped or failed
 * @param detail the reason for a skip or the stack trace of a failure; else empty
 */
public record Outcome(String name, String result, double seconds, String detail) {
  static Outcome of(Map<String, String> fields) {
    return new Outcome(
        Objects.requireNonNull(fields.get("name")),
        Objects.requireNonNull(fields.get("result")),
        Math.round(Long.parseLong(fields.get("nanos")) / 1e6) / 1e3,
        Objects.requireNonNull(fields.get("detail")));
  }
}
