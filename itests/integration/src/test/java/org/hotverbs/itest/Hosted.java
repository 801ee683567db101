package org.hotverbs.itest;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Opens two managers in a child loader, as a server does for a web application. */
final class Hosted {
  private Hosted() {}

  public static void main(String[] jars) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String jar : jars) {
      urls.add(Path.of(jar).toUri().toURL());
    }
    host(urls);
    System.out.println("closed.");
    System.in.readAllBytes();
  }

  private static void host(List<URL> urls) throws Exception {
    try (URLClassLoader loader =
        new URLClassLoader(
            "hosted", urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Class<?> rdma = loader.loadClass("org.hotverbs.rdma.Rdma");
      List<Object> managers =
          List.of(rdma.getMethod("open").invoke(null), rdma.getMethod("open").invoke(null));
      System.out.println("open.");
      System.in.read();
      for (Object manager : managers) {
        ((AutoCloseable) manager).close();
      }
    }
  }
}
