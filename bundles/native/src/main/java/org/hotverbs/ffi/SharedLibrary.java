package org.hotverbs.ffi;

import org.hotverbs.rdma.RdmaException;

/**
 * A loaded library. It is never unloaded: queues made by it outlive drivers, and libibverbs keeps
 * pointers into its providers for good. Thread-safe.
 */
public final class SharedLibrary {
  private static final int RTLD_NOW = 2;
  private static final int RTLD_GLOBAL = 0x100;

  private static final CallSite DLOPEN = loaderFunction("dlopen");
  private static final CallSite DLSYM = loaderFunction("dlsym");
  private static final CallSite DLERROR = loaderFunction("dlerror");
  private static final SharedLibrary LIBC =
      new SharedLibrary("the C library", DLOPEN.call(0, RTLD_NOW));

  private final String name;
  private final long handle;

  private SharedLibrary(String name, long handle) {
    this.name = name;
    this.handle = handle;
  }

  public static SharedLibrary libc() {
    return LIBC;
  }

  /**
   * Loads a library by its path, or by its exact file name from the system's search path.
   *
   * @throws RdmaException with the dynamic loader's reason
   */
  public static SharedLibrary load(String nameOrPath) {
    return open(nameOrPath, RTLD_NOW);
  }

  /** Loads a library whose symbols those loaded later may use. */
  public static SharedLibrary loadGlobally(String nameOrPath) {
    return open(nameOrPath, RTLD_NOW | RTLD_GLOBAL);
  }

  public boolean has(String symbol) {
    return addressOf(symbol) != 0;
  }

  /**
   * Returns an exported function.
   *
   * @throws RdmaException if the library lacks it
   */
  public CallSite function(String symbol) {
    long address = addressOf(symbol);
    if (address == 0) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          name + " has no function " + symbol + ": install a newer release");
    }
    return CallSite.at(address);
  }

  /** Returns the address of a symbol, or 0 if the library lacks it. */
  public long addressOf(String symbol) {
    try (Scratch text = Scratch.of(symbol)) {
      return DLSYM.call(handle, text.address());
    }
  }

  private static SharedLibrary open(String name, int flags) {
    try (Scratch text = Scratch.of(name)) {
      // The JVM links a native method on first use, with a dlsym that frees dlerror's text.
      Raw.getString(text.address());
      long handle = DLOPEN.call(text.address(), flags);
      if (handle == 0) {
        long reason = DLERROR.call();
        throw new RdmaException(
            RdmaException.Kind.UNAVAILABLE,
            reason == 0 ? "cannot load " + name : Raw.getString(reason));
      }
      return new SharedLibrary(name, handle);
    }
  }

  private static CallSite loaderFunction(String symbol) {
    return CallSite.at(Calls.linker().find(symbol));
  }
}
