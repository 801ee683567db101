package org.hotverbs.grpc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.ServiceLoader;

/**
 * Asks the provider that gRPC would have used without us. For a builder with no credentials gRPC
 * asks only its first provider, and the methods of the others are protected.
 */
final class OtherProviders {
  /** Above the providers of gRPC itself, which have 3 to 8. */
  static final int PRIORITY = 9;

  private OtherProviders() {}

  static <P> Object ask(
      Class<P> type, P ours, String method, Class<?>[] types, Object... arguments) {
    P best =
        ServiceLoader.load(type, type.getClassLoader()).stream()
            .filter(found -> found.type() != ours.getClass())
            .map(ServiceLoader.Provider::get)
            .filter(provider -> (Boolean) call(type, provider, "isAvailable", new Class<?>[0]))
            // gRPC settles a tie by name, which puts its shaded transport before the plain one.
            .max(
                Comparator.comparing(
                        (P provider) -> (Integer) call(type, provider, "priority", new Class<?>[0]))
                    .thenComparing(provider -> provider.getClass().getName()))
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "gRPC has no transport but Hotverbs; when building a fat jar, merge the service files"));
    return call(type, best, method, types, arguments);
  }

  private static <P> Object call(
      Class<P> type, P provider, String name, Class<?>[] types, Object... arguments) {
    try {
      Method method = type.getDeclaredMethod(name, types);
      method.setAccessible(true);
      return method.invoke(provider, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof RuntimeException thrown
          ? thrown
          : new IllegalStateException(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("hotverbs-grpc does not fit this release of gRPC", e);
    }
  }
}
