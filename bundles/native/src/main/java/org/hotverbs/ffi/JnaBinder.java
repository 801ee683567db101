package org.hotverbs.ffi;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.SymbolProvider;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.Objects;

/**
 * Direct-maps a function pointer, through a library view that finds every symbol at its address.
 */
final class JnaBinder {
  private static final byte[] TEMPLATE = readTemplate();

  private JnaBinder() {}

  static CallSite bind(long address) {
    SymbolProvider everySymbol = (handle, name, parent) -> address;
    try {
      Class<?> copy = MethodHandles.lookup().defineHiddenClass(TEMPLATE, true).lookupClass();
      Native.register(
          copy, NativeLibrary.getProcess(Map.of(Library.OPTION_SYMBOL_PROVIDER, everySymbol)));
      return (CallSite) copy.getDeclaredConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot bind the function at 0x" + Long.toHexString(address), e);
    }
  }

  private static byte[] readTemplate() {
    try (InputStream in = JnaBinder.class.getResourceAsStream("JnaCallSite.class")) {
      return Objects.requireNonNull(in, "JnaCallSite.class").readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
