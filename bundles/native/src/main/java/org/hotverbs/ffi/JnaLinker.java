package org.hotverbs.ffi;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.SymbolProvider;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;

/** Reaches C through JNA. Making one loads JNA's library: see {@link JnaLoader}. */
final class JnaLinker implements Linker {
  private final NativeLibrary process = NativeLibrary.getProcess();
  private final byte[] template = readTemplate();

  @Override
  public long find(String symbol) {
    return Pointer.nativeValue(process.getFunction(symbol));
  }

  /** Direct-maps the function through a library view that finds every symbol at its address. */
  @Override
  public CallSite bind(long address) {
    SymbolProvider everySymbol = (handle, name, parent) -> address;
    try {
      Class<?> copy = MethodHandles.lookup().defineHiddenClass(template, true).lookupClass();
      Native.register(
          copy, NativeLibrary.getProcess(Map.of(Library.OPTION_SYMBOL_PROVIDER, everySymbol)));
      return (CallSite) copy.getDeclaredConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot bind the function at 0x" + Long.toHexString(address), e);
    }
  }

  @Override
  public long addressOf(ByteBuffer direct) {
    return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }

  @Override
  public ByteBuffer view(long address, int length) {
    return new Pointer(address).getByteBuffer(0, length);
  }

  private static byte[] readTemplate() {
    try (InputStream in = JnaLinker.class.getResourceAsStream("JnaCallSite.class")) {
      return Objects.requireNonNull(in, "JnaCallSite.class").readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
