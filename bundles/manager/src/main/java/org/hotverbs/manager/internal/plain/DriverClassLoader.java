package org.hotverbs.manager.internal.plain;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.manager.internal.lifecycle.DriverJar;
import org.jspecify.annotations.Nullable;

/** Loads one copy of a driver's jar. The jar's classes hide the application's of the same name. */
final class DriverClassLoader extends ClassLoader {
  /** What the old driver, the new one and the manager must agree on, even if a fat jar has it. */
  private static final Pattern SHARED =
      Pattern.compile("(javax?|com\\.sun\\.jna|org\\.hotverbs\\.(rdma|spi|ffi))\\..*");

  static {
    registerAsParallelCapable();
  }

  final DriverJar jar;

  /** Where to look for what the jar lacks: the manager's loader, then the installed drivers'. */
  private final List<ClassLoader> others;

  DriverClassLoader(DriverJar jar, List<ClassLoader> others) {
    super("hotverbs-driver", others.get(0));
    this.jar = jar;
    this.others = others;
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    byte[] code = jar.entry(name.replace('.', '/') + ".class").orElse(null);
    if (code == null || SHARED.matcher(name).matches()) {
      return fromOthers(name);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : defineClass(name, code, 0, code.length);
    }
  }

  @Override
  public @Nullable URL getResource(String name) {
    URL own = findResource(name);
    return own != null ? own : super.getResource(name);
  }

  @Override
  protected Enumeration<URL> findResources(String name) {
    return Collections.enumeration(Stream.ofNullable(findResource(name)).toList());
  }

  @Override
  protected @Nullable URL findResource(String name) {
    return jar.entry(name).map(content -> urlOf(name, content)).orElse(null);
  }

  @Override
  public String toString() {
    return String.valueOf(jar.path().getFileName());
  }

  private Class<?> fromOthers(String name) throws ClassNotFoundException {
    for (ClassLoader other : others) {
      try {
        return other.loadClass(name);
      } catch (ClassNotFoundException e) {
        // The next may have it.
      }
    }
    throw new ClassNotFoundException(name);
  }

  private static URL urlOf(String name, byte[] content) {
    URLStreamHandler handler =
        new URLStreamHandler() {
          @Override
          protected URLConnection openConnection(URL url) {
            return new URLConnection(url) {
              @Override
              public void connect() {}

              @Override
              public InputStream getInputStream() throws IOException {
                return new ByteArrayInputStream(content);
              }
            };
          }
        };
    try {
      return new URL("hotverbs-driver", null, -1, "/" + name, handler);
    } catch (MalformedURLException impossible) {
      throw new IllegalArgumentException(name, impossible);
    }
  }
}
