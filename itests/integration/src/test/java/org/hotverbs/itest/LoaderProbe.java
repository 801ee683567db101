package org.hotverbs.itest;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;

/**
 * Runs {@link OpenProbe} from a child class loader, as in a web application, on threads whose
 * context class loaders are of no help. The arguments are the child's class path.
 */
public final class LoaderProbe {
  private LoaderProbe() {}

  public static void main(String[] classPath) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String entry : classPath) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    ClassLoader application = loaderOf(urls);
    ClassLoader otherApplication = loaderOf(urls);
    attempt("common pool", application, ForkJoinPool.commonPool());
    attempt("no context loader", application, threadWith(null));
    attempt("another copy's loader", application, threadWith(otherApplication));
    attempt("the other copy", otherApplication, threadWith(application));
    attempt(
        "interrupted",
        application,
        task -> {
          Thread.currentThread().interrupt();
          task.run();
        });
  }

  private static ClassLoader loaderOf(List<URL> urls) {
    return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  private static Executor threadWith(ClassLoader context) {
    return task -> {
      Thread thread = new Thread(task);
      thread.setContextClassLoader(context);
      thread.start();
    };
  }

  private static void attempt(String name, ClassLoader loader, Executor thread) throws Exception {
    FutureTask<Object> task =
        new FutureTask<>(
            () ->
                loader.loadClass("org.hotverbs.itest.OpenProbe").getMethod("attempt").invoke(null));
    thread.execute(task);
    System.out.println(name + ": " + task.get());
  }
}
