package org.hotverbs.conformance.runner;

import static org.junit.jupiter.api.extension.ConditionEvaluationResult.disabled;
import static org.junit.jupiter.api.extension.ConditionEvaluationResult.enabled;

import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.manager.DeviceManager;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The suite on devices of a manager that is already running, and stays so. */
final class DeviceSuite extends DriverConformance {
  record Subject(DeviceManager manager, String device, String peer, BooleanSupplier cancelled) {}

  /** JUnit makes the instance, on the thread that runs the suite. */
  static final ThreadLocal<@Nullable Subject> SUBJECT = new ThreadLocal<>();

  private final Subject subject = Objects.requireNonNull(SUBJECT.get());

  @RegisterExtension
  final ExecutionCondition untilCancelled =
      test -> subject.cancelled().getAsBoolean() ? disabled("interrupted") : enabled("");

  @Override
  protected DeviceManager startManager() {
    return subject.manager();
  }

  @Override
  protected void stopManager(DeviceManager started) {}

  @Override
  protected String deviceName() {
    return subject.device();
  }

  @Override
  protected String peerDeviceName() {
    return subject.peer();
  }
}
